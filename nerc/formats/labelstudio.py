"""Label Studio's JSON export: tasks with ``data`` and ``annotations`` (once ``completions``)."""

import re

from nerc.formats.layout import text_column
from nerc.formats.notes import Notes, shown
from nerc.formats.offsets import Span, agrees
from nerc.formats.record import (
    BadRecord,
    NotAnnotated,
    Record,
    has_text,
    longest_text,
    spans_of,
    text_field,
)

# What the flat JSON-MIN export adds to a task's data.
FLAT_FIELDS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"([a-z0-9-]+://|/data/(upload|local-files)/)\S+")


def claims(record: Record) -> bool:
    return type(record.get("data")) is dict and (
        not has_text(record, None) or "annotations" in record or "completions" in record
    )


def as_task(record: Record) -> Record:
    """A target storage holds a file per annotation, with its task inside."""
    if type(record.get("task")) is dict and "result" in record:
        return {**record["task"], "annotations": [record]}
    return record


def data_field(record: Record, named: str | None) -> str:
    """The key of ``data`` that holds the text. A project may call it anything."""
    data = record["data"]
    if named or text_column(tuple(name for name in data if type(data[name]) is str)) is not None:
        return text_field(data, named)
    return longest_text(data)


def is_pre_annotated(record: Record) -> bool:
    """Whether a task is ready for import, and has never been in Label Studio: it has only predictions."""
    return "predictions" in record and "annotations" not in record and "completions" not in record


def spans(record: Record, field: str, where: str, notes: Notes) -> list[Span]:
    """The spans of the annotation marked as ground truth, or else of the one that was changed last."""
    given = (
        record.get("predictions" if is_pre_annotated(record) else "annotations")
        or record.get("completions")
        or []
    )
    if type(given) is not list or not all(type(annotation) is dict for annotation in given):
        raise BadRecord(f"annotations must be a list of objects, not {shown(given)}.")
    done = [one for one in given if not one.get("was_cancelled") and not one.get("skipped")]
    if not done:
        raise NotAnnotated
    notes.add("predictions", [where], is_pre_annotated(record))
    notes.add("other_annotators", [where], len(done) - 1)
    final = max(
        reversed(done), key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at") or ""))
    )
    results = final.get("result") or []
    if type(results) is not list:
        raise BadRecord(f"an annotation's result must be a list, not {shown(results)}.")
    found, data = [], record["data"]
    for result in results:
        value = result.get("value") if type(result) is dict else None
        if type(value) is dict and "labels" in value:
            some, target = spans_of(value), str(result.get("to_name"))
            quoted_here = some[0][3] and agrees(data[field], some[0])
            if target != field and type(data.get(target)) is str and not quoted_here:
                notes.add("other_texts", [f"{where} ({shown(target)})"], len(some))
            else:
                found += some
        elif (
            type(value) is dict
            and "start" in value
            and result.get("type") not in ("choices", "textarea", "rating")
        ):
            notes.add("unreadable_spans", [f"{where}: {shown(result.get('type'))} is no span of plain text"])
        else:
            notes.add("other_annotations", [where])
    if found and _ADDRESS.fullmatch(data[field]) and not all(s[3] and agrees(data[field], s) for s in found):
        raise BadRecord(
            f"the task holds the address {shown(data[field])} in place of its text. Put the text there."
        )
    return found
