"""Label Studio's JSON export: tasks with ``data`` and ``annotations``, which old exports call ``completions``."""

from nerc.formats.notes import Notes, shown
from nerc.formats.offsets import Span
from nerc.formats.record import BadRecord, NotAnnotated, Record, spans_of, text_field

# What the flat JSON-MIN export adds to a task's data.
FLAT_FIELDS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def claims(record: Record) -> bool:
    return type(record.get("data")) is dict and (
        "text" not in record or "annotations" in record or "completions" in record
    )


def data_field(data: Record, named: str | None) -> str:
    """The key of ``data`` that holds the text. A project may call it anything."""
    texts = [name for name, value in data.items() if isinstance(value, str)]
    return texts[0] if len(texts) == 1 and not named else text_field(data, named)


def is_pre_annotated(record: Record) -> bool:
    """Whether a task is ready for import, and has never been in Label Studio: it has only predictions."""
    return "predictions" in record and "annotations" not in record and "completions" not in record


def spans(record: Record, where: str, notes: Notes) -> list[Span]:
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
    found = []
    for result in results:
        value = result.get("value") if type(result) is dict else None
        if type(value) is dict and "labels" in value:
            found += spans_of(value)
        elif (
            type(value) is dict
            and "start" in value
            and result.get("type") not in ("choices", "textarea", "rating")
        ):
            notes.add("unreadable_spans", [f"{where}: {shown(result.get('type'))} is no span of plain text"])
        else:
            notes.add("other_annotations", [where])
    return found
