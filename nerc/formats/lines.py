"""A block of text as an Arrow array of lines, and its paragraphs."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings_from_buffers
from nerc.formats.sources import Block

_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")
_GAP = re.compile(rb"\n\s*\n")
_OLD_MAC_GAP = re.compile(rb"\r\s*\r")


def split_lines(block: Block) -> pa.Array:
    """The lines without their ends. Only CR and LF end a line: U+2028 and U+0085 may stand in a token."""
    data = block.data
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    block._replace(data=data).text()
    text = strings_from_buffers(np.array([0, len(data)]), np.frombuffer(data, np.uint8))
    return pc.split_pattern(text, "\n").flatten()


def after_last_paragraph(data: bytes) -> int:
    """The byte after the last blank line, or 0."""
    for start in (max(len(data) - 65536, 0), 0):
        if ends := [found.end() for found in _BLANK_LINE.finditer(data, start)]:
            return ends[-1]
    return 0


def paragraph_edges(data: bytes) -> Array:
    """The first byte of each paragraph and the byte after its last, as two columns."""
    gap = _GAP if b"\n" in data else _OLD_MAC_GAP
    gaps = [edge for found in gap.finditer(data) for edge in found.span()]
    edges = np.array([0, *gaps, len(data)], np.int64).reshape(-1, 2)
    # Only the first and the last piece can be blank.
    blank = [n for n in {0, len(edges) - 1} if not data[edges[n, 0] : edges[n, 1]].strip()]
    return np.delete(edges, blank, axis=0)
