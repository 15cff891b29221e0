"""What a tool's offsets count. Ours count code points, browsers UTF-16 units; brat takes CRLF as one."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from unicodedata import normalize

import regex

# Start, end, type, and the text that the file quotes for the span, if any.
Span = tuple[int, int, str, str | None]

_BEYOND_LATIN = re.compile("[^\0-\u02ff\u2010-\u2027]")
UNIT_NAMES = {
    "codepoint": "code points",
    "utf16": "UTF-16 units",
    "lf": "code points with CRLF as one",
    "grapheme": "grapheme clusters (CRLF as one)",
    "utf8": "UTF-8 bytes",
    "utf16-lf": "UTF-16 units with CRLF as one",
    "crlf": "code points with each line break as CRLF",
}
# For each unit, the pieces of text that do not count one per code point, and what such a piece counts.
_IRREGULAR: dict[str, tuple[str, Callable[[str], int]]] = {
    "codepoint": (r"(?!)", len),
    "utf16": (r"[\U00010000-\U0010FFFF]", lambda piece: 2),
    "grapheme": (r"[\n -~]+(?![^\0-~])(*SKIP)(*FAIL)|\X", lambda piece: 1),
    "utf8": (r"[^\x00-\x7F]", lambda piece: len(piece.encode())),
    "lf": (r"\r\n", lambda piece: 1),
    "utf16-lf": (r"\r\n|[\U00010000-\U0010FFFF]", lambda piece: 1 if piece == "\r\n" else 2),
    "crlf": (r"(?<!\r)\n", lambda piece: 2),
}


def is_plain(text: str) -> bool:
    """Whether UTF-16 units and grapheme clusters are sure to be code points, as in most Latin text."""
    return "\r\n" not in text and (text.isascii() or not _BEYOND_LATIN.search(text))


class Ruler:
    """Converts offsets in one text between a unit and code points."""

    def __init__(self, text: str, unit: str) -> None:
        pattern, count = _IRREGULAR[unit]
        plain = is_plain(text) and (unit != "utf8" or text.isascii())
        regular = unit == "codepoint" or (unit != "crlf" and plain)
        pieces = [] if regular else [m for m in regex.finditer(pattern, text) if count(m[0]) != len(m[0])]
        self._shifts = [0, *accumulate(count(piece[0]) - len(piece[0]) for piece in pieces)]
        self._starts = [piece.start() for piece in pieces]
        self._unit_starts = [start + shift for start, shift in zip(self._starts, self._shifts)]

    def to_points(self, offset: int) -> int:
        return offset - self._shifts[bisect_left(self._unit_starts, offset)]

    def from_points(self, offset: int) -> int:
        return offset + self._shifts[bisect_left(self._starts, offset)]


def converted(text: str, spans: Sequence[Span], unit: str) -> Sequence[Span]:
    """Spans whose offsets count ``unit``, in code points."""
    if unit == "codepoint" or (unit == "utf16" and is_plain(text)):
        return spans
    to_points = Ruler(text, unit).to_points
    return [(to_points(start), to_points(end), label, quote) for start, end, label, quote in spans]


def agrees(text: str, span: Span) -> bool:
    """Whether a span covers the text that the file quotes for it. Tools respell white space."""
    start, end, _, quote = span
    if quote is None or (start >= 0 and end - start == len(quote) and text.startswith(quote, start)):
        return True
    if not 0 <= start <= end <= len(text) or end - start > 4 * len(quote) + 1000:
        return False
    return _bare(text[start:end]) in (_bare(quote), _bare(quote.replace("\\n", "")))


def _bare(text: str) -> str:
    return normalize("NFC", "".join(text.split()))


def misfits(text: str, spans: Sequence[Span]) -> int:
    """How many spans have an edge inside a word, on white space, or outside the text."""
    return sum(
        not 0 <= start < end <= len(text)
        or text[start].isspace()
        or text[end - 1].isspace()
        or (start > 0 and text[start - 1 : start + 1].isalnum())
        or (end < len(text) and text[end - 1 : end + 1].isalnum())
        for start, end, _, _ in spans
    )
