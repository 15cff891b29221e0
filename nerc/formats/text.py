"""Plain text, in which blank lines separate documents."""

import codecs
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow.compute as pc

from nerc.arrays import Array, strings, strings_from_buffers, to_arrow
from nerc.corpus import Corpus
from nerc.formats.documents import Part, document_table
from nerc.formats.lines import after_last_paragraph, paragraph_edges
from nerc.formats.notes import Notes
from nerc.formats.options import ReadOptions
from nerc.formats.sources import Block, Source, after_last_line

# A file with a text per line and no blank lines would be one endless document. It is cut at line ends.
MAX_PARAGRAPH_BYTES = 1 << 24


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    for block in source.blocks(size, _cut):
        edges = paragraph_edges(block.data)
        yield Part(partial(parse, block, edges), len(block.data), len(edges))


def is_short(source: Source) -> bool:
    return source.is_plain_file and source.path.stat().st_size <= MAX_PARAGRAPH_BYTES


def whole(source: Source, name: str) -> Part:
    """The file as one document, to the byte, so that offsets hold in the file itself."""
    block = source.whole()
    block = block._replace(data=codecs.BOM_UTF8 * source.has_bom + block.data)
    return Part(partial(_parse_whole, block, name), len(block.data), 1)


def _parse_whole(block: Block, name: str, notes: Notes) -> Corpus:
    notes.recognise("plain text")
    documents = document_table(strings([block.text()]), block.source, np.zeros(1), strings([name]))
    return Corpus(documents, notes={"labelled": False})


def _cut(data: bytes) -> int:
    return after_last_paragraph(data) or (after_last_line(data) if len(data) > MAX_PARAGRAPH_BYTES else 0)


def parse(block: Block, edges: Array, notes: Notes) -> Corpus:
    notes.recognise("plain text")
    block.text()
    data = np.frombuffer(block.data, np.uint8)
    pieces = strings_from_buffers(np.append(edges, len(data)), data)
    text = pc.ascii_trim(pieces.take(to_arrow(np.arange(0, len(pieces), 2))), "\r\n")
    line = block.line + np.searchsorted(np.flatnonzero(data == 10), edges[:, 0])
    return Corpus(document_table(text, block.source, line), notes={"labelled": False})
