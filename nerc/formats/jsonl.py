"""JSON files: a record per line, or one array of records."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.documents import Part
from nerc.formats.huggingface import with_dataset_labels
from nerc.formats.notes import Notes, place
from nerc.formats.options import ReadOptions
from nerc.formats.records import read_records
from nerc.formats.sources import NOT_UTF8, Block, Source

_RECORDS_PER_PART = 5000
# An escaped backslash, a surrogate pair, or half of one, as a text cut off inside an emoji has.
_SURROGATES = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
_WRAPPERS = ("data", "annotations", "examples", "documents", "tasks", "records", "rows", "items")


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    options = with_dataset_labels(options, source.path)
    if _is_line_by_line(source.head):
        for block in source.blocks(size):
            yield Part(partial(parse_lines, block, options), len(block.data), block.data.count(b"\n"))
    elif size is None:
        block = source.whole()
        yield Part(partial(parse_whole, block, options), len(block.data), 0)
    else:
        block = source.whole()
        records = _records(block, Notes())
        for first in range(0, len(records), _RECORDS_PER_PART):
            some = records[first : first + _RECORDS_PER_PART]
            parse = partial(read_records, some, block.source, options, container="JSON")
            yield Part(parse, len(block.data) * len(some) // len(records), len(some))


def _is_line_by_line(head: str) -> bool:
    """An array or an indented object is read whole. So is one object that wraps a list of records."""
    first, *others = [line.strip() for line in head.strip().split("\n", 20)[:20]]
    if first.startswith("["):
        return first.endswith("]") and bool(others) and others[0].startswith(("[", "{"))
    if re.match(rf'\{{\s*"(classes|{"|".join(_WRAPPERS)})"\s*:\s*\[', first) and not others:
        return False
    whole_lines = sum(line.startswith("{") and line.endswith("}") for line in head.split("\n", 20)[1:20])
    return (
        not first.startswith("{")
        or first.endswith("}")
        or not others
        or whole_lines > 0
        or head.count('}\r\n{"') > 0
    )


def parse_lines(block: Block, options: ReadOptions, notes: Notes) -> Corpus:
    return read_records(_lines(block, notes, options.annotations), block.source, options, notes, "JSONL")


def _lines(block: Block, notes: Notes, annotated: bool) -> Iterator[tuple[int, Any]]:
    from pydantic_core import from_json

    cached: Literal["all", "keys"] = "all" if annotated else "keys"  # tags repeat, and texts do not
    for number, line in enumerate(block.data.splitlines(), block.line):
        try:
            yield number, from_json(line, cache_strings=cached)
        except ValueError:
            line = line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\x1a\0")
            if not line:
                continue
            try:
                yield number, _loaded(line, place(block.source, number), notes)
            except ValueError as error:
                reason = (
                    NOT_UTF8 if isinstance(error, UnicodeError) else _reason(error).replace("line 1 ", "")
                )
                notes.reject(block.source, number, reason, line.decode(errors="backslashreplace"))


def _loaded(data: bytes, where: str, notes: Notes) -> Any:
    from pydantic_core import from_json

    data.decode()
    mended = _SURROGATES.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)
    value = from_json(mended)
    notes.add("surrogates", [where], mended != data)
    return value


def _reason(error: Exception) -> str:
    if "recursion" in str(error):
        return "the JSON is nested deeper than the limit of 200 levels."
    return f"this is not valid JSON ({error})."


def parse_whole(block: Block, options: ReadOptions, notes: Notes) -> Corpus:
    return read_records(_records(block, notes), block.source, options, notes, "JSON")


def _records(block: Block, notes: Notes) -> list[tuple[int, Any]]:
    """The records of a JSON document, numbered from -1 down, as they have no lines of their own."""
    block.text()
    try:
        value = _loaded(block.data, block.source, notes)
    except ValueError as error:
        if "trailing characters" not in str(error):
            raise UserError(f"{block.source}: {_reason(error)}") from None
        value = _consecutive_values(block)
    if type(value) is dict and "text" not in value:
        value = next(
            (
                value[name]
                for name in _WRAPPERS
                if type(value.get(name)) is list and type(value.get("data")) is not dict
            ),
            value,
        )
    records = value if type(value) is list else [value]
    if all(type(record) is str for record in records):
        records = [{"text": text} for text in records]
    return [(-number, record) for number, record in enumerate(records, 1) if record is not None]


def _consecutive_values(block: Block) -> list[Any]:
    """Indented objects one after another, as jq prints a JSONL file."""
    from pydantic_core import from_json

    text, decoder, values, at = block.text(), json.JSONDecoder(), [], 0
    while found := re.compile(r"\S").search(text, at):
        try:
            _, at = decoder.raw_decode(text, found.start())
            values.append(from_json(text[found.start() : at]))
        except (ValueError, RecursionError) as error:
            raise UserError(f"{block.source}: {_reason(error)}") from None
    return values
