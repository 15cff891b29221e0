"""CSV and TSV as spreadsheets and scripts save them: the separator, the header and the rows."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from nerc.formats.layout import heading_roles, text_column
from nerc.formats.options import ReadOptions
from nerc.formats.sources import MAX_RECORD_BYTES

_TAG = re.compile(r"O|[BIESLU]-(?!.*[ ,](?:O|[BIESLU]-\S+)(?:[ ,]|$))\S.*")
_SHORT_TAG = r"(?:O|[BIESLU]-[^\s,]+)"
TAG_SEQUENCE = re.compile(rf"{_SHORT_TAG}(?:[ ,]+{_SHORT_TAG})*")
_LIST = re.compile(rf"""\[\s*['"\d].*\]|{_SHORT_TAG}(?:[ ,]+{_SHORT_TAG})+""", re.DOTALL)
_ROWS_ABOVE_HEADER = 30
_MAX_COLUMNS = 1000

Numbered = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Dialect:
    """``header`` is empty, and ``header_line`` 0, if the file has none.

    ``has_tags`` says that rows hold a tag, ``has_lists`` a list of them, and ``has_prose`` that the column of
    text holds several words.
    """

    separator: str
    header: list[str]
    header_line: int
    width: int
    has_tags: bool
    has_lists: bool
    has_prose: bool


def is_tag(cell: str) -> bool:
    return _TAG.fullmatch(cell.strip()) is not None


def lines_of(text: str) -> Iterable[str]:
    return io.StringIO(text, newline="")


def find_dialect(head: str, options: ReadOptions) -> Dialect:
    """The separator that shows a header, or else the one that gives the most rows the same width."""
    dialects = []
    for separator in "\t,;|":
        sample = list(islice(rows(lines_of(head), separator, None), 200))
        filled = [(line, cells) for line, cells in sample if any(map(str.strip, cells))]
        widths = Counter(len(cells) for _, cells in filled if len(cells) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        tagged = sum(
            any(map(is_tag, cells)) and sum(bool(c.strip()) for c in cells) > 1 for _, cells in filled
        )
        listed = sum(any(_LIST.fullmatch(cell.strip()) for cell in cells) for _, cells in filled)
        has_tags, has_lists = (n > 0 and 2 * n >= len(filled) - (len(filled) > 3) for n in (tagged, listed))
        line, header = _header(filled[:_ROWS_ABOVE_HEADER], options)
        text = text_column(tuple(header))
        has_prose = text is not None and _is_prose([row for row in filled if row[0] > line], text, 2)
        dialect = Dialect(separator, header, line, len(header) or width, has_tags, has_lists, has_prose)
        dialects.append(((len(header) > 1, has_tags, bool(header), count), dialect, filled))
    _, dialect, filled = max(dialects, key=lambda entry: entry[0])
    if dialect.header or not filled or options.token_column or (dialect.has_tags and not options.text_field):
        return dialect
    return _with_unnamed_text(dialect, filled, options.text_field)


def _is_prose(sample: Numbered, column: int, words: int) -> bool:
    wordy = sum(
        len("".join(cells[column : column + 1]).split(maxsplit=words)) >= words for _, cells in sample
    )
    return wordy > 0 and 2 * wordy >= len(sample)


def _with_unnamed_text(dialect: Dialect, sample: Numbered, chosen: str | None) -> Dialect:
    """Where no heading says text, it is in the column numbered ``chosen``, or the only one with sentences."""
    line, first = sample[0]
    if 2 * sum(len(cells) == dialect.width for _, cells in sample) <= len(sample) + (dialect.width > 1):
        dialect = replace(dialect, width=1)  # the commas are the text's own
    columns = range(min(dialect.width, _MAX_COLUMNS))
    found = [n for n in columns if (str(n + 1) == chosen if chosen else _is_prose(sample, n, 3))]
    if len(found) != 1 or len(first) < dialect.width:
        return dialect
    if _is_prose(sample[:1], found[0], 3) or any(re.search(r"^\d|\d\d$|[.!?]$", cell) for cell in first):
        line, header = (
            0,
            ["id" if (n, dialect.width) == (0, 2) else f"column_{n + 1}" for n in range(dialect.width)],
        )
    elif dialect.width > 1:
        header = [cell.strip() for cell in first]
    else:
        return dialect  # A lone short cell may be a heading or a text.
    header[found[0]] = chosen or "text"
    return replace(dialect, header=header, header_line=line, has_prose=True)


def _header(sample: Numbered, options: ReadOptions) -> tuple[int, list[str]]:
    """The row that names the most columns, above the first row of data. Of equals, the first."""
    wanted = {
        name.lower() for name in (options.text_field, options.token_column) if name and not name.isdigit()
    }
    best: tuple[int, int, list[str]] = (0, 0, [])
    for line, cells in sample:
        if len(cells) > 1 and any(map(is_tag, cells)):
            break
        header = [cell.strip() for cell in cells]
        roles = heading_roles(header)
        named = not wanted.isdisjoint(name.lower() for name in header)
        if named or "word" in roles or "text" in roles:
            best = max(
                best, (len(roles) + 10 * named + (len(header) > 1), line, header), key=lambda entry: entry[0]
            )
    return best[1], best[2]


def rows(lines: Iterable[str], separator: str, width: int | None) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and cells.

    Quotes are read as spreadsheets write them. Where that fails, or merges what are plainly rows of
    ``width`` cells, the quote is text and the row ends with its line. So a stray quote changes no other row.
    """
    csv.field_size_limit(MAX_RECORD_BYTES)
    source, number = iter(lines), 1
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(source, ""):
            taken.append(line)
            yield line

    reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=False)
    while True:
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if (
            cells is None
            or (len(cells) != width or len(taken) > 1)
            and _quote_is_text(taken, cells, separator, width)
        ):
            cells = taken[0].rstrip("\r\n").split(separator)
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = csv.reader(feed(), delimiter=separator, strict=True)
        yield number, cells
        number += len(taken)


def _quote_is_text(lines: list[str], cells: list[str], separator: str, width: int | None) -> bool:
    plain = lines[0].rstrip("\r\n").split(separator)
    if len(lines) == 1:
        return len(plain) == width and len(cells) < len(plain)
    return '"' in plain and len(plain) == (width or len(plain)) > 1 and any(map(is_tag, plain))
