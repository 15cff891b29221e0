"""Raw text to tokens and sentences, with exact offsets.

The default splits wherever an entity could plausibly end: at hyphens, slashes and final periods. A model
trained on a corpus that came with its tokens copies that corpus's habits instead (``Tokenizer.like``).
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import (
    Array,
    Column,
    string_buffers,
    strings,
    strings_from_buffers,
    to_arrow,
    to_numpy,
    whole,
)
from nerc.corpus.characters import (
    DIGIT,
    LOWER,
    MARK,
    OTHER,
    SPACE,
    UPPER,
    character_classes,
    class_of,
    decode,
)
from nerc.hashing import build_table, find, hash_bytes, hash_strings
from nerc.kernels import kernel
from nerc.storage import storable

# A line shorter than this was ended on purpose (a heading, a form field); a longer one was only wrapped.
SHORT_LINE = 45
_DOT, _APOSTROPHE, _QUOTE = 0x2E, 0x27, 0x2019

# For each joiner: a token that shows the habit, and the pieces left by the opposite habit.
_HABITS = {
    "-": (r"\pL-\pL", r"^-$"),
    "/": (r"[\pL\d]/[\pL\d]", r"^/$"),
    ".": (r"^\p{Lu}\pL{0,3}\.$", r"^$"),
    "#": (r"^[#@]\pL", r"^[#@]$"),
}


@storable
@dataclass(frozen=True)
class Tokenizer:
    """A tokeniser and sentence splitter for any language written with spaces.

    Parameters
    ----------
    joiners : str
        ``-`` and ``/`` keep those characters inside words, ``.`` keeps an abbreviation's period, and ``#``
        keeps hashtags and user names whole.
    """

    joiners: str = ""

    @classmethod
    def like(cls, words: Column) -> "Tokenizer":
        """The tokeniser that comes nearest to a dictionary column of ready-made tokens."""
        vocabulary = whole(words).dictionary
        counts = np.bincount(to_numpy(words), minlength=len(vocabulary))

        def count(pattern: str) -> int:
            return int(counts[to_numpy(pc.match_substring_regex(vocabulary, pattern))].sum())

        return cls(
            "".join(mark for mark, (kept, split) in _HABITS.items() if 10 * count(kept) > count(split))
        )

    def __call__(self, texts: Column) -> pa.Table:
        """A row per token: ``doc``, ``sentence``, ``start``, ``end`` and ``word``."""
        joins = np.zeros(128, np.bool_)
        joins[list(self.joiners.encode())] = True
        *columns, offsets, data = _scan(*string_buffers(texts), character_classes(), joins, _abbreviations())
        words = strings_from_buffers(offsets, data).dictionary_encode()
        return pa.Table.from_arrays(
            [*map(to_arrow, columns), words], ["doc", "sentence", "start", "end", "word"]
        )


@cache
def _abbreviations() -> Array:
    words = (Path(__file__).parent / "data" / "abbreviations.txt").read_text("utf-8").split()
    return build_table(hash_strings(strings(words)))


@kernel(inline="always")
def _class_at(data: Array, at: int, limit: int, classes: Array) -> int:
    return class_of(classes, decode(data, at)[0]) if at < limit else SPACE


@kernel()
def _continues(
    data: Array, at: int, limit: int, classes: Array, joins: Array, last: int, length: int, address: bool
) -> bool:
    """Whether the punctuation at a byte lies inside a word whose last piece has this length and class."""
    code, width = decode(data, at)
    following = _class_at(data, at + width, limit, classes)
    if following < DIGIT:
        return False
    after = _class_at(data, at + width + decode(data, at + width)[1], limit, classes)
    if code in (0x40, 0x5F) or (address and code in (0x2D, _DOT) and following != UPPER):  # @ _ -
        return True
    if code == _DOT:
        if last == DIGIT:
            return following == DIGIT or (following == LOWER and length > 4)
        return following == LOWER or (last == UPPER and length <= 2 and following == UPPER and after != LOWER)
    if code in (0x2C, 0x3A):  # , :
        return last == DIGIT and following == DIGIT
    if code == 0x26:  # &
        return last == UPPER and following == UPPER
    if code in (_APOSTROPHE, _QUOTE):
        possessive = data[at + width] | 0x20 == 0x73 and after < DIGIT
        return not possessive and (following != UPPER or (last == UPPER and data[at - 1] != 0x4C))
    return code in (0x2D, 0x2F) and joins[code]


@kernel(inline="always")
def _word_end(data: Array, at: int, limit: int, classes: Array, joins: Array) -> tuple[int, int, int, int]:
    """The byte after a word, its length, and the length and final class of its last piece."""
    length, piece, last, address = 0, 0, OTHER, False
    while at < limit:
        code, width = decode(data, at)
        kind = class_of(classes, code)
        if kind >= DIGIT:
            piece, last = piece + 1, kind
        elif kind == OTHER and _continues(data, at, limit, classes, joins, last, piece, address):
            piece, address = 0, address or code == 0x40
        elif kind != MARK:
            break
        at, length = at + width, length + 1
    return at, length, piece, last


@kernel()
def _symbol_end(data: Array, at: int, limit: int, classes: Array) -> tuple[int, int]:
    """The byte after a symbol, with its marks, joined emoji or repeats (``...``, ``--``), and its length."""
    first, width = decode(data, at)
    at, length, previous = at + width, 1, first
    while at < limit:
        code, width = decode(data, at)
        kind = class_of(classes, code)
        repeat = code == first and first in (_DOT, 0x2D, _APOSTROPHE, 0x60, 0x3D, 0x2A, 0x5F)
        if not (repeat or kind == MARK or (previous == 0x200D and kind == OTHER)):
            break
        at, length, previous = at + width, length + 1, code
    return at, length


@kernel()
def _url_end(data: Array, at: int, limit: int) -> int:
    while at < limit and 0x20 < data[at] < 0x7F and data[at] not in (0x22, 0x3C, 0x3E):
        at += 1
    while data[at - 1] in (0x21, 0x27, 0x29, 0x2C, _DOT, 0x3B, 0x3F, 0x5D):
        at -= 1
    return at


@kernel()
def _scan(
    offsets: Array, data: Array, classes: Array, joins: Array, abbreviations: Array
) -> tuple[Array, Array, Array, Array, Array, Array]:
    # Room for a token per byte; pages that are never written cost nothing.
    room = offsets[-1] - offsets[0]
    docs, sentences = np.empty(room, np.int32), np.empty(room, np.int32)
    starts, ends = np.empty(room, np.int32), np.empty(room, np.int32)
    word_offsets, word_data = np.empty(room + 1, np.int64), np.empty(room, np.uint8)
    word_offsets[0] = 0
    n, sentence, size = 0, -1, 0
    for doc in range(len(offsets) - 1):
        at, limit = offsets[doc], offsets[doc + 1]
        point, line_start = 0, 0
        newlines, short_line, spaced = 2, False, True
        stopped, abbreviated = False, False  # of the previous token
        brief = False  # of the latest word, which could then be an abbreviation before a number: km. 3
        while at < limit:
            code, width = decode(data, at)
            kind = class_of(classes, code)
            if kind == SPACE:
                if code in (0x0A, 0x2029) or (code == 0x0D and (at + 1 == limit or data[at + 1] != 0x0A)):
                    short_line = n > 0 and ends[n - 1] - line_start < SHORT_LINE
                    newlines, line_start = newlines + 1, point + 1
                at, point, spaced = at + width, point + 1, True
                continue

            prefix = 0
            if kind == OTHER and _class_at(data, at + width, limit, classes) >= DIGIT:
                hashtag = code in (0x23, 0x40) and joins[0x23] and spaced
                possessive = code in (_APOSTROPHE, _QUOTE) and not spaced and data[at + width] | 0x20 == 0x73
                if hashtag or (possessive and _class_at(data, at + width + 1, limit, classes) < DIGIT):
                    prefix = 1
            abbreviation = False
            if kind >= DIGIT or prefix:
                end, length, piece, last = _word_end(data, at + prefix * width, limit, classes, joins)
                length += prefix
                if end + 3 < limit and data[end] == 0x3A and data[end + 1] == 0x2F and data[end + 2] == 0x2F:
                    url_end = _url_end(data, end, limit)
                    end, length = url_end, length + url_end - end
                elif end < limit and data[end] == _DOT and (end + 1 == limit or data[end + 1] != _DOT):
                    initials = last > DIGIT and (
                        piece < length and piece <= 2 or length == 1 and last == UPPER
                    )
                    abbreviation = initials or find(abbreviations, hash_bytes(data, at, end)) >= 0
                    if abbreviation and joins[_DOT] and end + 1 < limit:
                        end, length = end + 1, length + 1
            else:
                end, length = _symbol_end(data, at, limit, classes)

            opens = (
                kind > MARK or code in (0xA1, 0xBF) or (spaced and code in (0x22, 0x27, 0x60, 0xAB, 0x201C))
            )
            if kind == DIGIT and brief and n > 1 and word_data[size - 1] == _DOT:
                opens = starts[n - 1] != ends[n - 2]
            if kind >= DIGIT:
                brief = kind > DIGIT and length <= 4
            if (
                newlines > 1
                or (newlines and stopped)
                or (kind != LOWER and (newlines and short_line or stopped and opens))
            ):
                sentence, stopped = sentence + 1, False
            if code in (0x21, 0x3F, 0x2026, 0x3002, 0xFF01, 0xFF1F, 0x061F, 0x0964):
                stopped = True
            elif code == _DOT:
                stopped = not abbreviated or (
                    end < limit and data[end] in (0x0A, 0x0D) and point - line_start < SHORT_LINE
                )
            elif kind > MARK or code in (0x2C, 0x3A, 0x3B):
                stopped = False
            docs[n], sentences[n], starts[n], ends[n] = doc, sentence, point, point + length
            for i in range(np.uint64(at), np.uint64(end)):
                word_data[np.uint64(size)] = data[i]
                size += 1
            n += 1
            word_offsets[n] = size
            at, point, newlines, spaced, abbreviated = end, point + length, 0, False, abbreviation
    return (
        docs[:n].copy(),
        sentences[:n].copy(),
        starts[:n].copy(),
        ends[:n].copy(),
        word_offsets[: n + 1],
        word_data[:size],
    )
