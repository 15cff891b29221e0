"""One JSON-like record: what the tools' exports have in common, and nerc's own form.

{"id": "d1", "text": "Mira sails", "spans": [{"start": 0, "end": 4, "label": "PER"}]}
"""

from typing import Any

from nerc.formats.layout import text_column
from nerc.formats.notes import shown
from nerc.formats.offsets import Span

Record = dict[str, Any]

SPAN_FIELDS = ("spans", "entities", "label", "labels", "annotations", "ents", "ner")
_STARTS = ("start", "start_offset", "start_char", "begin", "offset")
_ENDS = ("end", "end_offset", "end_char")
_TYPES = ("label", "labels", "type", "tag", "entity_group", "entity", "entity_type", "category")
SPAN_KEYS = (*_STARTS, *_ENDS, *_TYPES)


class BadRecord(Exception):
    """A record that cannot be read; the message says why."""


class NotAnnotated(Exception):
    """A record that its tool marks as skipped, rejected or still to do."""


def text_field(record: Record, named: str | None) -> str:
    """The name of the field that holds the text."""
    if (named or "text") in record:
        return named or "text"
    names = list(record)
    if named:
        found = next((n for n, name in enumerate(names) if name.strip().lower() == named.lower()), None)
    else:
        found = text_column(tuple(name if isinstance(record[name], str) else "" for name in names))
    if found is None and not named and type(record.get("data")) is str and "label" in record:
        return "data"  # as doccano once called it
    if found is None and not named and "annotation_id" in record:
        return longest_text(record, ("annotator", "created_at", "updated_at", span_field(record)))
    if found is None:
        raise BadRecord(
            f"the record has no field {named or 'text'!r}, only {shown(names, 100)}. "
            "--text-field names another."
        )
    return names[found]


def has_text(record: Record, named: str | None) -> bool:
    """Whether a record has a text of its own, whatever lists or objects stand beside it."""
    if named or "text" in record:
        return type(record.get(named or "text")) is str
    names = tuple(name for name, value in record.items() if type(value) is str)
    found = text_column(names)
    return found is not None and " " in record[names[found]]


def longest_text(record: Record, besides: tuple[str | None, ...] = ()) -> str:
    """The field with the most words. A Label Studio project may call its text anything."""
    texts = [name for name, value in record.items() if type(value) is str and name not in besides]
    if not texts:
        raise BadRecord(f"the task has no text, only {shown(list(record), 100)}.")
    return max(texts, key=lambda name: record[name].count(" "))


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise BadRecord(f"the text must be a string, not {'null' if text is None else shown(text)}.")
    return text


def span_field(record: Record) -> str | None:
    """The field that lists spans. ``label`` may instead hold a class of the whole text."""
    empty = None
    for name in SPAN_FIELDS:
        value = record.get(name, False)
        if type(value) is dict and _is_span(value) and all(type(v) is list for v in value.values()):
            # Hugging Face stores a list of objects as an object of lists.
            value = record[name] = [dict(zip(value, row)) for row in zip(*value.values())]
        if type(value) is list and value and isinstance(value[0], list | dict):
            return name
        if name == "spans" and value not in (False, None, []):
            raise BadRecord(f"spans must be a list of objects with start, end and label, not {shown(value)}.")
        if empty is None and (value == [] or (value is None and name == "spans")):
            empty = name
    if empty is not None:
        return empty
    lists = (name for name, value in record.items() if type(value) is list and value and "pred" not in name)
    return next((name for name in lists if _is_span(record[name][0])), None)


def _is_span(entry: object) -> bool:
    return type(entry) is dict and all(not entry.keys().isdisjoint(keys) for keys in (_STARTS, _ENDS, _TYPES))


def own_span(record: Record) -> list[Span] | None:
    """The span of a record in a table with a row per entity. A text without any has empty cells."""
    if not _is_span(record):
        return None
    if all(record.get(name) in (None, "") for name in _STARTS):
        return []
    return spans_of({name: value for name, value in record.items() if name != "text"})


def spans_of(entry: object) -> list[Span]:
    """One entry of a list of spans, as an object or as ``[start, end, type]``. It may have several types."""
    quote = None
    if type(entry) is dict:
        try:
            start, end, label = entry["start"], entry["end"], entry["label"]
        except KeyError:
            start, end, label = (
                next((entry[name] for name in names if name in entry), None)
                for names in (_STARTS, _ENDS, _TYPES)
            )
        quote = entry.get("text")
    elif type(entry) is list and len(entry) >= 3:
        start, end, label = entry[:3]
    else:
        start = end = label = None
    if start is None or end is None or label is None:
        raise BadRecord(f"a span needs a start, an end and a label, and this is {shown(entry, 100)}.")
    if type(start) is not int or type(end) is not int:
        start, end = _whole_number(start), _whole_number(end)
    if type(quote) is not str or not quote:
        quote = None
    if type(label) is str:
        return [(start, end, label.strip(), quote)]
    labels = label if type(label) is list else [label]
    if not all(type(name) in (str, int) for name in labels):
        raise BadRecord(f"a span's label must be a name, not {shown(label)}.")
    return [(start, end, str(name).strip(), quote) for name in labels or [""]]


def _whole_number(value: object) -> int:
    """Spreadsheets and data frames turn 4 into 4.0 or "4"."""
    try:
        if isinstance(value, int | float | str) and not isinstance(value, bool) and float(value).is_integer():
            return int(float(value))
    except (ValueError, OverflowError):
        pass
    raise BadRecord(f"a span's offsets must be whole numbers, not {shown(value)}.")
