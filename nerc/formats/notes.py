"""What a reader or writer recognised, repaired and left out: counted, with the first few places."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, SupportsInt

from nerc.errors import UserError

PLACES_SHOWN = 5

# Each kind's message; {s} is the plural ending.
WARNINGS = {
    "repaired_tags": "repaired tag{s} (an entity that opens with I-, or is not closed)",
    "stray_tags": "stray tag{s} read as O",
    "spaced_tokens": "row{s} with extra columns, read as a token with a space in it",
    "spaced_types": "row{s} with extra columns, read as a type with a space in it",
    "swallowed_rows": "token{s} of several lines, as when a lone quote made a spreadsheet merge rows",
    "blank_tokens": "row{s} without a token left out",
    "unmarked_sentences": "file{s} without sentence breaks, split after . ! and ?",
    "inner_layer": "span{s} in a nested layer left out",
    "unclosed": "unclosed element{s} left out",
    "unopened": "closing tag{s} without an opening one ignored",
    "discontinuous": "discontinuous span{s} left out",
    "unreadable_spans": "unusable span{s} left out",
    "empty_spans": "span{s} over no text left out",
    "repeated_spans": "repeated span{s} left out",
    "trimmed": "span{s} trimmed of white space",
    "moved": "span{s} moved to the text that the file quotes",
    "units": "document{s} with offsets in another unit, converted",
    "cut_tokens": "span{s} with an edge inside a word, kept as annotated",
    "surrogates": "record{s} with half of a UTF-16 pair, replaced by U+FFFD",
    "other_annotators": "further annotation{s} of the same task left out, in favour of the final one",
    "skipped": "record{s} left out as skipped, rejected or not yet annotated",
    "predictions": "task{s} with a model's predictions and no annotations, read as they are",
    "binary": "yes-or-no answer{s} merged by text, in which other entities may be unmarked",
    "untyped_spans": "span{s} without a type left out",
    "other_texts": "span{s} in another text of the task left out; --text-field chooses the text",
    "rejected_spans": "span{s} left out as rejected",
    "malformed": "malformed record{s} left out",
    "unlabelled_files": "file{s} without annotations left out",
    "nested_unwritten": "nested or overlapping span{s} not written, as the format cannot hold them",
    "crossing_unwritten": "span{s} that cross another not written, as the format cannot hold them",
    "empty_unwritten": "empty document{s} not written, as the format cannot hold them",
    "respelled": "token{s} or type{s} written with _ for white space",
}
REMARKS = {
    "comments": "comment line{s} ignored",
    "unread_tags": "other column{s} of tags ignored; --tag-column chooses",
    "markup": "markup row{s} ignored",
    "title_rows": "row{s} outside the table ignored",
    "joined": "span{s} joined from fragments with only white space between",
    "other_annotations": "relation{s}, note{s} or other annotation{s} ignored",
}


@dataclass
class Notes:
    """Collects findings while files are read. With ``rejects`` a list, a bad record is no error."""

    recognised: list[str] = field(default_factory=list)
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)
    rejects: list[dict[str, Any]] | None = None

    def recognise(self, description: str) -> None:
        if description not in self.recognised:
            self.recognised.append(description)

    def add(self, kind: str, places: Iterable[str], count: SupportsInt = 1) -> None:
        """Count ``count`` findings. Only the first few ``places`` are ever drawn from the iterable."""
        if count:
            finding = self.findings.setdefault(kind, {"count": 0, "places": []})
            finding["count"] += int(count)
            finding["places"] += islice(places, PLACES_SHOWN - len(finding["places"]))

    def merge(self, findings: dict[str, dict[str, Any]]) -> None:
        for kind, finding in findings.items():
            self.add(kind, finding["places"], finding["count"])

    def reject(self, source: str, line: int, reason: str, record: str) -> None:
        if self.rejects is None:
            raise UserError(f"{place(source, line)}: {reason}")
        self.rejects.append({"source": source, "line": line, "reason": reason, "record": record})


def place(source: str, line: int) -> str:
    """Where a record is. A negative ``line`` is its number in a file without lines, and 0 is a whole file."""
    return f"{source}, line {line}" if line > 0 else f"{source}, record {-line}" if line else source


def shown(value: object, width: int = 60) -> str:
    """A value from a user's file, short and safe to print."""
    text = repr(value[: width + 1] if isinstance(value, str) else value)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def messages(findings: dict[str, dict[str, Any]], kinds: dict[str, str] = WARNINGS) -> list[str]:
    """One line for each kind of finding."""
    lines = []
    for kind, template in kinds.items():
        if kind in findings:
            count, places = findings[kind]["count"], findings[kind]["places"]
            more = "; ..." if count > len(places) >= PLACES_SHOWN else ""
            what = template.format(s="s" * (count != 1))
            lines.append(f"{count:,} {what}{': ' * bool(places)}{'; '.join(without_repeats(places))}{more}")
    return lines


def without_repeats(places: list[str]) -> Iterable[str]:
    """The places, naming a file or its folder only where that changes."""
    previous, folder = None, ""
    for text in places:
        source, mark, rest = text.partition(", line ")
        yield f"line {rest}" if mark and source == previous else text.removeprefix(folder)
        previous, folder = source, "".join(re.split("[:,] ", text)[0].rpartition("/")[:2])
