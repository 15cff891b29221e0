"""Prodigy's JSONL: spans as in nerc's own, and the annotator's ``answer`` on the task or on each span."""

from nerc.formats.notes import Notes
from nerc.formats.offsets import Span
from nerc.formats.record import NotAnnotated, Record, spans_of

OWN_FIELDS = ("tokens", "answer", "_input_hash", "_task_hash", "_session_id", "_view_id", "_is_binary")


def claims(record: Record) -> bool:
    return "_task_hash" in record or (
        "answer" in record and record["answer"] in ("accept", "reject", "ignore")
    )


def is_binary(record: Record) -> bool:
    """Whether the annotator only said yes or no to a suggestion, as in ``ner.teach`` and ``match``."""
    return record.get("_view_id") == "ner" or record.get("_is_binary") is True


def spans(record: Record, where: str, notes: Notes) -> list[Span]:
    if record.get("answer") != "accept":
        raise NotAnnotated
    notes.add("binary", [where], is_binary(record))
    found = []
    for entry in record.get("spans") or ():
        if isinstance(entry, dict) and entry.get("answer", "accept") != "accept":
            notes.add("rejected_spans", [where])
            continue
        for start, end, label, quote in spans_of(_with_offsets(record, entry)):
            found.append((start, end, label, quote or _token_text(record, entry)))
    return found


def _with_offsets(record: Record, entry: Record) -> Record:
    """A span may name only its tokens."""
    try:
        if "start" not in entry:
            first, last = (record["tokens"][entry[name]] for name in ("token_start", "token_end"))
            return {**entry, "start": first["start"], "end": last["end"]}
    except (LookupError, TypeError):
        pass
    return entry


def _token_text(record: Record, entry: Record) -> str | None:
    """The text of a span's tokens, which shows whether its offsets are right. ``token_end`` is inclusive."""
    try:
        tokens = record["tokens"][entry["token_start"] : entry["token_end"] + 1]
        if (tokens[0]["start"], tokens[-1]["end"]) == (entry["start"], entry["end"]):
            return " ".join(token["text"] for token in tokens)
    except (LookupError, TypeError):
        pass
    return None
