"""A sentence per line, with each token joined to its tag, as Stanford NER prints and ``spacy convert`` reads.

Mira/B-PER sails/O          Mira|NNP|B-PER sails|VBZ|O
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.cells import trimmed
from nerc.formats.documents import Part
from nerc.formats.layout import Layout
from nerc.formats.lines import split_lines
from nerc.formats.notes import Notes, place, shown
from nerc.formats.options import ReadOptions
from nerc.formats.rows import Rows, read_rows
from nerc.formats.sources import Block, Source

_TOKEN = re.compile(r"\S+([/|])(O|[BIESLU]-[^/|]+|[A-Z_]{3,})")


def separator(head: str) -> str | None:
    """The sign between token and tag, if the text is of this kind. One token to a line is a table."""
    items = head.split(maxsplit=300)[:300]
    found = [match for item in items if (match := _TOKEN.fullmatch(item))]
    several = re.search(r"[/|]O +\S+[/|]|[/|]\S+ +\S+[/|]O\b", head[:5000])
    return found[0][1] if several and found and len(found) >= 0.9 * len(items) else None


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    sign = separator(source.head) or "/"
    width = 3 if sign == "|" and source.head.split(maxsplit=1)[0].count("|") > 1 else 2
    for block in source.blocks(size):
        yield Part(partial(parse, block, sign, width, options), len(block.data), block.data.count(b"\n"))


def parse(block: Block, sign: str, width: int, options: ReadOptions, notes: Notes) -> Corpus:
    cells, numbers = [], []
    for number, line in enumerate(split_lines(block).to_pylist(), block.line):
        for item in re.findall(r"[^ \t]+", line):
            cells.append(item.rsplit(sign, width - 1))
            numbers.append(number)
            if len(cells[-1]) < width:
                raise UserError(f"{place(block.source, number)}: {shown(item)} has no tag after a {sign}.")
    columns = [trimmed(strings([row[n] for row in cells])) for n in range(width)]
    lines = np.array(numbers, np.int64)
    layout = Layout(0, (width - 1,), pos=1 if width == 3 else None)
    kind = f"a sentence per line, as token{sign}tag"
    return read_rows(Rows(block.source, columns, lines, lines), layout, options, notes, kind)
