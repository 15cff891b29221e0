"""CSV and TSV, with a token per row or with a text per row.

Sentence #,Word,POS,Tag              id,text,source
Sentence: 1,Mira,NNP,B-PER           7,"Mira sails, and Odo rows.",log
,sails,VBZ,O
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats import delimited
from nerc.formats.cells import trimmed
from nerc.formats.delimited import Dialect, Numbered, is_tag
from nerc.formats.documents import Part
from nerc.formats.huggingface import TOKEN_FIELDS
from nerc.formats.labelsets import TAG_FIELDS
from nerc.formats.labelstudio import FLAT_FIELDS
from nerc.formats.layout import heading_roles, infer_layout, text_column
from nerc.formats.notes import Notes, place, shown
from nerc.formats.options import ReadOptions
from nerc.formats.record import SPAN_FIELDS
from nerc.formats.records import read_records
from nerc.formats.rows import Rows, read_rows
from nerc.formats.sources import Block, Source

_KNOWN_FIELDS = (*SPAN_FIELDS, *TOKEN_FIELDS, *TAG_FIELDS, *FLAT_FIELDS, "start", "end")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
# NumPy prints no commas, and Python would read its strings as one.
_NUMPY_LIST = re.compile(rf"\[(?:\s*(?:{_ITEM}))*+\s*\]")


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    dialect = delimited.find_dialect(source.head, options)
    if _has_token_rows(dialect, options):
        block = source.whole()
        yield Part(partial(parse_tokens, block, dialect, options), len(block.data), 0)
        return
    if not dialect.header:
        next(source.blocks(1 << 16)).text()
        raise UserError(
            f"{source.name}: no row names a column of text or of tokens; the first is "
            f"{shown(source.head.strip().partition(chr(10))[0])}. "
            "Name one with --text-field or --token-column."
        )
    lines = (line for block in source.blocks(size) for line in delimited.lines_of(block.text()))
    held: Numbered = []
    count = 0
    for line, cells in delimited.rows(lines, dialect.separator, dialect.width):
        if line > dialect.header_line:
            held.append((line, cells))
            count += sum(map(len, cells)) + len(cells)
        if size and count >= size:
            yield Part(partial(parse_texts, held, source.name, dialect, options), count, len(held))
            held, count = [], 0
    yield Part(partial(parse_texts, held, source.name, dialect, options), count, len(held))


def _has_token_rows(dialect: Dialect, options: ReadOptions) -> bool:
    if options.text_field:
        return False
    roles = heading_roles(dialect.header)
    # A blood group O or a road I-95 beside a text is no tag, and a count of words no token.
    if dialect.has_prose and not options.token_column and not ("word" in roles and dialect.has_tags):
        return False
    if dialect.has_lists and not dialect.has_tags:
        return False
    return (
        dialect.has_tags
        or bool(options.token_column)
        or (
            "word" in roles
            and ("text" not in roles or roles["text"] == roles.get("sentence") or "tag" in roles)
        )
    )


def parse_texts(rows: Numbered, source: str, dialect: Dialect, options: ReadOptions, notes: Notes) -> Corpus:
    return read_records(_records(rows, source, dialect, options, notes), source, options, notes, "table")


def _records(
    rows: Numbered, source: str, dialect: Dialect, options: ReadOptions, notes: Notes
) -> Iterator[tuple[int, dict[str, Any]]]:
    names = field_names(dialect.header)
    listed = []
    if options.annotations or not (options.text_field or text_column(tuple(names)) is not None):
        chosen = (options.text_field, options.token_column, options.tag_column)
        plain = [name if name in chosen else re.sub(r"[ -]", "_", name.lower()) for name in names]
        names = field_names([own if own in _KNOWN_FIELDS else name for name, own in zip(names, plain)])
        text = options.text_field or names[text_column(tuple(names)) or 0]
        # Label Studio names the column of spans after the project's control.
        listed = [
            n for n in names if n in (*_KNOWN_FIELDS, *chosen[1:]) or ("annotation_id" in names and n != text)
        ]
    for line, cells in rows:
        if (
            not any(map(str.strip, cells))
            and cells != [""]
            or [cell.strip() for cell in cells] == dialect.header
        ):
            continue
        if len(names) == 1:  # so no separator needs quotes
            cells = [dialect.separator.join(cells)]
        if not _fits(cells, dialect.header):
            reason = f"{len(names)} columns expected and {len(cells)} found. Is a quote missing?"
            notes.reject(source, line, reason, dialect.separator.join(cells))
            continue
        record: dict[str, Any] = {
            name: cell for name, cell, heading in zip(names, cells, dialect.header) if heading or cell
        }
        for name in listed:
            cell = record.get(name, "")
            record[name] = _listed(cell) if cell or name != "spans" else []
        yield line, record


def field_names(header: list[str]) -> list[str]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for n, heading in enumerate(header, 1):
        name = heading.lower() if heading.lower() in ("id", "spans") else heading or f"column_{n}"
        names[name if name not in names else f"{name}_{n}"] = None
    return list(names)


def _fits(cells: list[str], header: list[str]) -> bool:
    """Empty cells at the end of a row, or of the header, do not count."""
    return not any(cells[len(header) :]) and not any(header[len(cells) :])


def _listed(cell: str) -> Any:
    """The list in a cell, as JSON or as pandas and Hugging Face write it."""
    from pydantic_core import from_json

    if not cell.lstrip().startswith("["):
        return cell
    try:
        return from_json(cell)
    except ValueError:
        if _NUMPY_LIST.fullmatch(cell.strip()):
            cell = f"[{','.join(re.findall(_ITEM, cell))}]"
        try:
            with warnings.catch_warnings(action="ignore"):
                return [
                    list(item) if isinstance(item, tuple) else item for item in ast.literal_eval(cell.strip())
                ]
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return cell


def parse_tokens(block: Block, dialect: Dialect, options: ReadOptions, notes: Notes) -> Corpus:
    source, header = block.source, dialect.header
    body: Numbered = []
    sentences, sentence = [], 0
    roles = heading_roles(header)
    needed = max(roles.values()) if "tag" in roles else dialect.width
    for line, cells in delimited.rows(delimited.lines_of(block.text()), dialect.separator, dialect.width):
        if not any(map(str.strip, cells)):
            sentence += 1
        elif line <= dialect.header_line or _is_outside(
            cells, header, started=bool(body), tagged=dialect.has_tags
        ):
            notes.add("title_rows", [place(source, line)], line != dialect.header_line)
        else:
            # Some programs leave out the empty cells after the tag, such as a column of comments.
            short = needed < len(cells) < dialect.width and is_tag(cells[roles["tag"]])
            body.append((line, cells + [""] * (dialect.width - len(cells)) if short else cells))
            sentences.append(sentence)
    width = dialect.width
    while (
        width > 1
        and not any(header[width - 1 : width])
        and not any(any(c[width - 1 : width]) for _, c in body)
    ):
        width -= 1
    regular = (cells for _, cells in body if len(cells) >= width and not any(cells[width:]))
    columns = _columns(regular, width)
    layout = infer_layout(columns, header[:width], options, source)
    if len(columns[0]) < len(body):
        mended = (
            _mended(cells, width, layout.word, dialect.separator, place(source, n), notes)
            for n, cells in body
        )
        columns = _columns(mended, width)
    rows = Rows(
        source, columns, np.array([line for line, _ in body], np.int64), np.array(sentences, np.int64)
    )
    return read_rows(rows, layout, options, notes, f"table split by {shown(dialect.separator)}")


def _is_outside(cells: list[str], header: list[str], started: bool, tagged: bool) -> bool:
    """Whether a row is a title, a comment or the header again."""
    if header and cells[0].strip() == header[0] and [cell.strip() for cell in cells] == header:
        return True
    if not started and tagged:
        return not any(map(is_tag, cells)) and not (
            header and all(map(str.strip, cells)) and len(cells) == len(header)
        )
    return cells[0].startswith("# ") and not any(map(is_tag, cells))


def _columns(rows: Iterable[list[str]], width: int) -> list[Any]:
    held = list(rows)
    return [trimmed(strings([cells[n] for cells in held])) for n in range(width)]


def _mended(cells: list[str], width: int, word: int, separator: str, where: str, notes: Notes) -> list[str]:
    """A row whose token holds the separator, unquoted, as in ``,,O`` or ``1,000,O``."""
    filled = max(n for n, cell in enumerate(cells, 1) if cell.strip())
    if len(cells) >= width >= filled:
        return cells
    pieces = cells[word : word + filled - width + 1]
    if (
        filled > width
        and separator != "\t"
        and not any(map(is_tag, pieces[1:]))
        and is_tag(cells[filled - 1])
    ):
        token = separator.join(pieces)
        if token == separator * 2 and width > word + 2:  # the POS tag of a comma is a comma
            return [*cells[:word], separator, separator, *cells[word + 4 : filled]]
        notes.add("spaced_tokens", [f"{where} ({shown(token)})"], token != separator)
        return [*cells[:word], token, *cells[word + len(pieces) : filled]]
    raise UserError(
        f"{where}: {width} columns expected and {len(cells)} found, in {shown(separator.join(cells))}."
    )
