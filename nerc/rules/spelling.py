"""Keys for words and phrases that are the same under any tokenisation, case and accents.

Text is cut into pieces: runs of letters and digits, and single symbols; periods and hyphens only separate.
A key is a polynomial in the hashes of its pieces, so a phrase's key follows from those of its tokens.
"""

import unicodedata
from functools import cache

import numpy as np

from nerc.arrays import Array
from nerc.corpus.characters import DIGIT, LOWER, MARK, SPACE, UPPER, class_of, decode
from nerc.hashing import mix
from nerc.kernels import kernel

BASE = np.uint64(0x9E3779B97F4A7C15)
# The case of a piece. An entry matches text of its own case and of any higher one.
SMALL, CAPITALISED, CAPITALS = range(3)
PERIOD, HYPHEN = 0x2E, 0x2D


@cache
def folding() -> Array:
    """Each code point below U+2020 in lower case, without accents, and with one apostrophe and one dash."""
    codes = np.arange(0x2020, dtype=np.int32)
    for code in (*range(0x590), *range(0x1E00, 0x2000)):
        codes[code] = ord(unicodedata.normalize("NFD", chr(code).lower())[0])
    codes[[0x2018, 0x2019]] = ord("'")
    codes[0x2010:0x2016] = HYPHEN
    return codes


@kernel(inline="always")
def next_piece(
    data: Array, at: int, end: int, classes: Array, fold: Array, case: int, zeroed: bool
) -> tuple[int, np.uint64, int]:
    """The byte after the next piece, its hash (0 if there is none), and its case (as given, if it has none).

    With ``zeroed`` every digit reads as 0, which turns 18:30 into the form 00:00.
    """
    value, upper, lower = np.uint64(0), False, False
    while at < end:
        code, width = decode(data, at)
        kind = class_of(classes, code)
        if value and kind < DIGIT and kind != MARK:
            break
        at += width
        if code < len(fold):
            code = np.int64(fold[np.uint64(code)])  # type: ignore[assignment]
        if kind in (SPACE, MARK) or code in (PERIOD, HYPHEN):
            continue
        value = value * np.uint64(0x100000001B3) + np.uint64(0x30 if zeroed and kind == DIGIT else code)
        upper, lower = upper or kind == UPPER, lower or kind == LOWER
        if kind < DIGIT:
            break
    if upper or lower:
        case = SMALL if not upper else CAPITALISED if lower else CAPITALS
    return at, mix(value, value), case


@kernel()
def prefix_keys(offsets: Array, data: Array, classes: Array, fold: Array) -> tuple[Array, Array, Array]:
    """For each piece of each entry: the entry's number, the key up to that piece, and the piece's case."""
    room = offsets[-1] - offsets[0]
    owners, keys, cases = np.empty(room, np.int32), np.empty(room, np.uint64), np.empty(room, np.int8)
    n = 0
    for entry in range(len(offsets) - 1):
        at, key, case = offsets[entry], np.uint64(0), SMALL
        while at < offsets[entry + 1]:
            at, piece, case = next_piece(data, at, offsets[entry + 1], classes, fold, case, False)
            if piece:
                key = key * BASE + piece
                owners[n], keys[n], cases[n] = entry, key, case
                n += 1
    return owners[:n], keys[:n], cases[:n]
