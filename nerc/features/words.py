"""What can be told from a word's spelling, computed once per distinct word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, string_buffers, strings_from_buffers
from nerc.corpus.characters import MARK, OTHER, character_classes, class_of, decode
from nerc.kernels import kernel

AFFIXES = {"prefix": (1, 2, 3, 4), "suffix": (1, 2, 3, 4, 5)}
_SHAPE_LETTERS = np.frombuffer(b"_??cdaxX", np.uint8)  # by character class


def word_table(vocabulary: pa.Array) -> pa.Table:
    """A row per word: ``word``, ``lower``, ``shape`` (Xx-d), ``long_shape`` (Xxxxx-dd) and affixes."""
    lower = pc.utf8_lower(vocabulary)
    columns = {"word": vocabulary, "lower": lower}
    for name, repeats in (("shape", 1), ("long_shape", 4)):
        columns[name] = strings_from_buffers(
            *_shapes(*string_buffers(vocabulary), character_classes(), repeats)
        )
    buffers = string_buffers(lower)
    for side, lengths in AFFIXES.items():
        for length in lengths:
            columns[f"{side}{length}"] = strings_from_buffers(*_affixes(*buffers, length, side == "suffix"))
    return pa.Table.from_arrays(list(columns.values()), list(columns))


@kernel()
def _shapes(offsets: Array, data: Array, classes: Array, repeats: int) -> tuple[Array, Array]:
    out_offsets, out = np.zeros(len(offsets), np.int64), np.empty(offsets[-1] - offsets[0], np.uint8)
    size = 0
    for word in range(len(offsets) - 1):
        at, previous, run = offsets[word], -1, 0
        while at < offsets[word + 1]:
            code, width = decode(data, at)
            at += width
            kind = class_of(classes, code)
            if kind == MARK:
                continue
            letter = code if kind == OTHER and code < 0x80 else _SHAPE_LETTERS[kind]
            previous, run = letter, run + 1 if letter == previous else 1
            if run <= repeats:
                out[size] = letter
                size += 1
        out_offsets[word + 1] = size
    return out_offsets, out[:size]


@kernel()
def _affixes(offsets: Array, data: Array, length: int, from_end: bool) -> tuple[Array, Array]:
    out_offsets, out = np.zeros(len(offsets), np.int64), np.empty(offsets[-1] - offsets[0], np.uint8)
    size = 0
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        at, taken = end if from_end else start, 0
        if from_end:
            while at > start and taken < length:
                at -= 1
                taken += data[np.uint64(at)] & 0xC0 != 0x80
            start = at
        else:
            while at < end and taken < length:
                at, taken = at + decode(data, at)[1], taken + 1
            end = at
        for i in range(np.uint64(start), np.uint64(end)):
            out[np.uint64(size)] = data[i]
            size += 1
        out_offsets[word + 1] = size
    return out_offsets, out[:size]
