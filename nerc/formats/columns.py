"""Column files: a token per line, a blank line between sentences. CoNLL-U is one of them.

-DOCSTART- -X- O

Mira    NNP  B-PER
sails   VBZ  O
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, coded, strings, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.cells import lengths, matches, recoded, trimmed
from nerc.formats.delimited import is_tag
from nerc.formats.documents import Part
from nerc.formats.layout import Layout, heading_roles, infer_layout
from nerc.formats.lines import after_last_paragraph, paragraph_edges, split_lines
from nerc.formats.notes import Notes, place, shown
from nerc.formats.options import ReadOptions
from nerc.formats.rows import DOCUMENT_MARK, Rows, read_rows
from nerc.formats.schemes import MARKED_TAG, OUTSIDE_TAG
from nerc.formats.sources import Block, Source, after_last_line

MAX_COLUMNS = 100
_SAMPLE_BYTES = 1 << 19
_ANY_TAG = f"{MARKED_TAG}|{OUTSIDE_TAG}"
_MARK = (
    rf"^((?i:{DOCUMENT_MARK})(\s|$)"
    r"|#\s*(newdoc\b|begin document|doc(ument)?[_ ]?id\s*[=:])|(?i:<doc(\s[^<>]*)?>\s*$))"
)
_MARKUP = r"^</?[A-Za-z][^<>]*>\s*$"
_LABEL_STUDIO = r" -X- _ (O$|[BI]-)"
_CONLLU = Layout(word=1, pos=3, lemma=2, index=0)
_CONLLU_TAG = (
    r"^(?:.*\|)?(?i:ner?|name|entity|ner_tag)=(O|[BIESLU]-[^|]+)(?:\|.*)?$|^(O|[BIESLU]-[^|]+)$|^.*$"
)


@dataclass(frozen=True)
class Shape:
    """How a file's lines split: at tabs or at any white space, into ``least`` to ``most`` cells."""

    tabs: bool
    least: int
    most: int
    layout: Layout = Layout(0)
    conllu: bool = False
    header_line: int = 0


class _Grid:
    """Lines cut into cells."""

    def __init__(self, lines: pa.Array, tabs: bool) -> None:
        bare = pc.ascii_rtrim_whitespace(lines) if tabs else pc.ascii_trim_whitespace(lines)
        cells = pc.split_pattern(lines, "\t") if tabs else pc.ascii_split_whitespace(bare)
        edges = to_numpy(cells.offsets)
        self.first, self.count, self.cells = edges[:-1], np.diff(edges), cells.flatten()
        self.filled = to_numpy(pc.count_substring(bare, "\t")) + 1 if tabs else self.count

    def fits(self, shape: Shape) -> Array:
        return (self.count >= shape.least) & (self.filled <= shape.most)

    def column(self, n: int, rows: Array) -> pa.DictionaryArray:
        """Cell ``n`` of some rows; empty where a row has none."""
        present = self.count[rows] > n
        values = trimmed(self.cells.take(to_arrow(self.first[rows][present] + n)))
        if present.all():
            return values
        codes = np.full(len(rows), len(values.dictionary), np.int32)
        codes[present] = to_numpy(values)
        names = pa.concat_arrays([values.dictionary, strings([""])])
        return recoded(coded(codes, names), names)


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    shape, marked = None, DOCUMENT_MARK in source.head
    for block in source.blocks(size, partial(_cut, marked=marked)):
        shape = shape or find_shape(block, options)
        records = 0
        if size:
            records = len(paragraph_edges(block.data)) + block.data.count(DOCUMENT_MARK.encode())
        yield Part(partial(parse, block, shape, options), len(block.data), records)


def _cut(data: bytes, marked: bool) -> int:
    """The start of the last document or else sentence; in a file with neither, of the last line."""
    document = data.rfind(f"\n{DOCUMENT_MARK}".encode()) + 1
    if document or (marked and len(data) < 1 << 25):
        return document
    return after_last_paragraph(data) or after_last_line(data)


def find_shape(block: Block, options: ReadOptions) -> Shape:
    """The shape that most of the first rows have."""
    end = after_last_line(block.data[:_SAMPLE_BYTES]) if len(block.data) > _SAMPLE_BYTES else 0
    lines = split_lines(block._replace(data=block.data[: end or None]))
    content = matches(lines, r"\S") & ~matches(lines, f"{_MARK}|{_MARKUP}")
    header = _header_line(lines, content)
    content[header : header + 1 if header >= 0 else 0] = False
    plain = content & ~matches(lines, r"^\x{FEFF}?#")
    sample = lines.filter(to_arrow(plain if plain.any() else content & ~matches(lines, r"^#+ .*[=:]")))
    if not len(sample):
        return Shape(False, 1, 1)

    choices = []
    for tabs in (True, False) if 2 * matches(sample, r"\S.*\t").sum() > len(sample) else (False,):
        grid = _Grid(sample, tabs)
        least = _commonest(grid.filled)
        shape = Shape(tabs, least, max(least, _commonest(grid.count)))
        if not tabs and matches(sample, _LABEL_STUDIO).all() and (grid.filled == 4).any():
            shape = Shape(False, 4, 4)
        choices.append((np.count_nonzero(~grid.fits(shape)), not tabs, shape, grid))
    *_, shape, grid = min(choices, key=lambda choice: choice[:2])
    rows = np.flatnonzero(grid.fits(shape))
    width = int(grid.filled[rows].max())
    if width > MAX_COLUMNS:
        raise UserError(f"{block.source}: {width:,} columns are more than the limit of {MAX_COLUMNS}.")
    columns = [grid.column(n, rows) for n in range(width)]
    shape = replace(shape, most=width, header_line=block.line + header if header >= 0 else 0)
    layout = infer_layout(columns, [], options, block.source)
    conllu = width == 10 and layout.index == 0 and matches(columns[6], r"^(\d+|_)$").all()
    if conllu and not options.token_column:
        tags = (
            layout.tags
            if options.tag_column
            else (9,) * ("-" in "".join(_conllu_tags(columns[9]).dictionary.to_pylist()))
        )
        return replace(shape, layout=replace(_CONLLU, tags=tags), conllu=True)
    return replace(shape, layout=layout)


def _header_line(lines: pa.Array, content: Array) -> int:
    """The place of a first row such as ``Word POS Tag``, or -1."""
    first = int(content.argmax())
    cells = lines[first].as_py().split(maxsplit=MAX_COLUMNS)
    named = {"word", "tag"} <= heading_roles(cells).keys()
    return first if named and not matches(strings(cells), _ANY_TAG).any() else -1


def _commonest(values: Array) -> int:
    """Of values that are equally common, the one that comes first."""
    counts = np.bincount(values)
    return int(values[np.argmax(counts[values] == counts.max())])


def _conllu_tags(misc: pa.DictionaryArray) -> pa.DictionaryArray:
    """The entity tags that some treebanks keep in the last column, as in ``SpaceAfter=No|name=B-PER``."""
    tags = pc.replace_substring_regex(misc.dictionary, _CONLLU_TAG, r"\1\2", max_replacements=1)
    return recoded(misc, strings([tag or "O" for tag in tags.to_pylist()]))


def parse(block: Block, shape: Shape, options: ReadOptions, notes: Notes) -> Corpus:
    lines = split_lines(block)
    if b"\xef\xbb\xbf" in block.data:  # files that were joined end to end keep their byte-order marks
        lines = pc.utf8_ltrim(lines, "\ufeff")
    grid, layout = _Grid(lines, shape.tabs), shape.layout
    blank = to_numpy(pc.binary_length(pc.ascii_trim_whitespace(lines))) == 0
    fits = grid.fits(shape) & ~blank

    # Only lines that start with # < or - can be marks, comments or markup, and they are few.
    special = np.flatnonzero(np.any([to_numpy(pc.starts_with(lines, start)) for start in "#<-"], axis=0))
    some = lines.take(to_arrow(special))
    marks, markup, comments = (np.zeros(len(lines), np.bool_) for _ in range(3))
    is_token = fits[special] & (layout.index is None)
    for n in layout.tags[:1]:
        tags = grid.column(n, special)
        is_token &= matches(tags, _ANY_TAG) | (matches(some, r"^#[^\s#]|^[<-]") & (lengths(tags) > 0))
    if not layout.tags:
        is_token &= ~matches(some, r"^#+ .*[=:]")
    marks[special] = matches(some, _MARK) & ~(is_token & matches(some, "^#"))
    markup[special] = matches(some, _MARKUP) & ~is_token & ~marks[special]
    comments[special] = matches(some, "^#") & ~is_token & ~marks[special]
    for kind, flags in (("markup", markup), ("comments", comments)):
        notes.add(kind, (place(block.source, block.line + n) for n in np.flatnonzero(flags)[:1]), flags.sum())

    content = ~(blank | marks | markup | comments)
    if shape.header_line >= block.line:
        content[shape.header_line - block.line] = False
    if len(odd := np.flatnonzero(content & ~fits)):
        _mend(grid, lines, odd, shape, block, notes)
    at = np.flatnonzero(content)
    columns = [grid.column(n, at) for n in range(shape.most)]
    document = np.cumsum(marks)[at] if marks.any() else None
    rows = Rows(block.source, columns, at + block.line, np.cumsum(blank | markup)[at], document)
    if not shape.conllu:
        kind, separator = ("tabs", "\t") if shape.tabs else ("spaces", " ")
        return read_rows(rows, layout, options, notes, f"columns split by {kind}", separator)
    if layout.tags == (9,):
        rows = replace(rows, columns=[*columns, _conllu_tags(columns[9])])
        layout = replace(layout, tags=(10,))
    # Ranges (1-2) and empty nodes (1.1) are not words of the sentence.
    return read_rows(rows.where(~matches(columns[0], r"[-.]")), layout, options, notes, "CoNLL-U", "\t")


def _mend(grid: _Grid, lines: pa.Array, odd: Array, shape: Shape, block: Block, notes: Notes) -> None:
    """Give the grid new cells for rows of another width, where only one reading is possible."""
    word, width = shape.layout.word, shape.most
    mended: list[str] = []
    texts = lines.take(to_arrow(odd)).to_pylist()
    split = [[cell.decode() for cell in line.encode().split()] for line in texts]
    endings = [" ".join(cells[width - 1 :]) for cells in split]
    types = Counter(ending[2:] for ending in endings)
    for n, line, cells, ending in zip(odd.tolist(), texts, split, endings):
        where = place(block.source, block.line + n)
        extra = len(cells) - width
        # Label Studio writes a type's spaces as they are. Elsewhere, one such row is more likely a slip.
        by_tool = re.search(_LABEL_STUDIO, line) is not None
        last = shape.layout.tags == (width - 1,)
        if extra > 0 and last and is_tag(ending) and (by_tool or types[ending[2:]] > 1):
            cells[width - 1 :] = [ending]
            notes.add("spaced_types", [f"{where} ({shown(ending)})"], not by_tool)
        elif extra == -1 and word == 0 and line[0] in " \t":
            cells.insert(0, "")
        elif extra > 0 and (width > 1 or extra < 3) and not (shape.tabs and "\t" in line):
            pieces = cells[word : word + extra + 1]
            if not matches(strings(pieces[1:]), _ANY_TAG).any():
                cells[word : word + extra + 1] = [" ".join(pieces)]
                notes.add("spaced_tokens", [f"{where} ({shown(cells[word])})"])
        tags = [cells[n] for n in shape.layout.tags if n < len(cells)]
        if len(cells) != width or not matches(strings(tags), _ANY_TAG).all():
            found = grid.filled[n]
            raise UserError(f"{where}: {width} columns expected and {found} found, in {shown(line)}.")
        mended += cells
    grid.first, grid.count = grid.first.copy(), grid.count.copy()
    grid.first[odd], grid.count[odd] = len(grid.cells) + width * np.arange(len(odd)), width
    grid.cells = pa.concat_arrays([grid.cells, strings(mended)])
