"""Unicode over flat UTF-8 bytes: character classes, and substrings by code point."""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, Column, string_buffers, strings_from_buffers
from nerc.kernels import kernel

# LETTER has no case. IDEOGRAPH is a letter of a script written without spaces. MARK belongs to the
# character before it.
SPACE, OTHER, MARK, IDEOGRAPH, DIGIT, LETTER, LOWER, UPPER = range(8)
TABLE_SIZE = 0x20000
_UNSPACED = [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)]


@cache
def character_classes() -> Array:
    """The class of each code point in the first two Unicode planes."""
    characters = np.arange(TABLE_SIZE, dtype=np.uint32).view("U1")
    classes = np.full(TABLE_SIZE, OTHER, np.uint8)
    classes[np.strings.isalpha(characters)] = LETTER
    for first, last in _UNSPACED:
        block = classes[first : last + 1]
        block[block == LETTER] = IDEOGRAPH
    classes[np.strings.islower(characters)] = LOWER
    classes[np.strings.istitle(characters)] = UPPER
    classes[np.strings.isdigit(characters)] = DIGIT
    rest = np.flatnonzero(classes == OTHER).tolist()
    classes[[code for code in rest if unicodedata.category(chr(code))[0] == "M"]] = MARK
    classes[[0xAD, 0x200C, 0x200D, *range(0x1F3FB, 0x1F400)]] = MARK  # soft hyphen, joiners, skin tones
    classes[np.strings.isspace(characters)] = SPACE
    classes[[0, 0x200B, 0x200E, 0x200F, 0xFEFF]] = SPACE  # invisible, and no part of a word
    return classes


@kernel(inline="always")
def decode(data: Array, at: int) -> tuple[int, int]:
    """The code point that starts at a byte, and its width in bytes."""
    lead = np.int64(data[np.uint64(at)])
    if lead < 0x80:
        return lead, 1  # type: ignore[return-value]
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0xFF >> (width + 1))
    for i in range(1, width):
        code = (code << 6) | (data[at + i] & 0x3F)
    return code, width  # type: ignore[return-value]


@kernel(inline="always")
def class_of(classes: Array, code: int) -> int:
    if code < TABLE_SIZE:
        return classes[np.uint64(code)]
    return IDEOGRAPH if code < 0x40000 else MARK


@kernel()
def _slice(offsets: Array, data: Array, rows: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    edges = np.empty((len(rows), 2), np.int64)
    out_offsets = np.zeros(len(rows) + 1, np.int64)
    row, point, at = -1, 0, 0
    for i in range(len(rows)):
        if rows[i] != row:
            row, point, at = rows[i], 0, offsets[rows[i]]
        limit = offsets[row + 1]
        for side in range(2):
            goal = ends[i] if side else starts[i]
            while point < goal and at < limit:
                at += decode(data, at)[1]
                point += 1
            while point > goal and point > 0:
                at -= 1
                if data[at] & 0xC0 != 0x80:
                    point -= 1
            edges[i, side] = at
        out_offsets[i + 1] = out_offsets[i] + max(edges[i, 1] - edges[i, 0], 0)
    out = np.empty(out_offsets[-1], np.uint8)
    for i in range(len(rows)):
        for j in range(edges[i, 1] - edges[i, 0]):
            out[out_offsets[i] + j] = data[edges[i, 0] + j]
    return out_offsets, out


def substrings(texts: Column, rows: Array, starts: Array, ends: Array) -> pa.Array:
    """``texts[row][start:end]`` in code points, for each triple. Linear when sorted by row and start."""
    rows, starts, ends = (np.array(values, np.int32) for values in (rows, starts, ends))
    return strings_from_buffers(*_slice(*string_buffers(texts), rows, starts, ends))
