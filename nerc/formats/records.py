"""From JSON-like records to a corpus. Each record is read as the tool that wrote it meant it."""

from collections.abc import Iterable
from typing import Any

from nerc.corpus import Corpus
from nerc.formats import huggingface, labelstudio, prodigy
from nerc.formats.documents import OWN_FIELDS, json_text
from nerc.formats.draft import Draft
from nerc.formats.labelsets import TAG_FIELDS
from nerc.formats.notes import Notes, place, shown
from nerc.formats.offsets import Span
from nerc.formats.options import ReadOptions
from nerc.formats.record import (
    SPAN_KEYS,
    BadRecord,
    NotAnnotated,
    Record,
    checked_text,
    own_span,
    span_field,
    spans_of,
    text_field,
)

_DOCCANO_FIELDS = ("Comments", "relations")


def read_records(
    records: Iterable[tuple[int, Any]], source: str, options: ReadOptions, notes: Notes, container: str
) -> Corpus:
    """The corpus in some records, each given with its line. ``container`` names the kind of file."""
    reader = _Reader(source, options, notes)
    for line, record in records:
        try:
            reader.add(record if type(record) is dict else _as_object(record), line)
        except NotAnnotated:
            reader.draft.labelled = True
            notes.add("skipped", [place(source, line)])
        except BadRecord as error:
            notes.reject(source, line, str(error), json_text(record))
    for tool in reader.tools:
        notes.recognise(f"{container}: {tool}")
    return reader.lists.finish() if reader.lists.records else reader.draft.finish()


def _as_object(record: Any) -> Record:
    """spaCy's old training pairs, ``[text, {"entities": [...]}]``, are read as objects."""
    if type(record) is list and len(record) == 2 and type(record[0]) is str and type(record[1]) is dict:
        return {"text": record[0], **record[1]}
    raise BadRecord(f"a record must be an object, not {shown(json_text(record))}.")


class _Reader:
    def __init__(self, source: str, options: ReadOptions, notes: Notes) -> None:
        self.source, self.options, self.notes = source, options, notes
        self.draft = Draft(notes, options.offsets)
        self.lists = huggingface.TokenLists(source, options, notes)
        self.tools: dict[str, None] = {}
        self.rare_fields = frozenset(
            ("data", "task", options.token_column, *huggingface.TOKEN_FIELDS, *TAG_FIELDS)
        )
        self.merged: dict[str, list[Span]] = {}

    def add(self, record: Record, line: int) -> None:
        options, data, name = self.options, record, None
        if not self.rare_fields.isdisjoint(record) or type(record.get("text")) is not str:
            if lists := huggingface.lists_of(record, options):
                self._refuse_mixing(self.draft.documents)
                used = (*lists.fields, None if lists.tags is not None else span_field(record))
                self.lists.add(record, lists, line, _fields(record, used if options.annotations else ()))
                return
            data = record = labelstudio.as_task(record)
            if labelstudio.claims(record):
                data, name = record["data"], labelstudio.data_field(record, options.text_field)
        name = name or text_field(record, options.text_field)
        text, id = data[name], record.get("id")
        if type(text) is not str or self.lists.records:
            checked_text(text)
            self._refuse_mixing(self.lists.records)
        if id is None or (data is not record and "id" in data):
            id_name = next((key for key in ("id", "ID", "Id") if key in data), None)
            id, data = (
                data.get(id_name or "id"),
                {key: data[key] for key in data if key != id_name} if id_name else data,
            )
        if isinstance(id, dict | list | bool):
            id = json_text(id)
        spans, used = self._spans(record, name, line) if options.annotations else (None, ())
        if spans is not None and (used is SPAN_KEYS or prodigy.is_binary(record)):
            # Each of these records holds only some of its text's entities.
            if text in self.merged:
                self.merged[text] += spans
                return
            self.merged[text] = self.draft.spans[len(self.draft.documents)] = spans
        plain = len(data) == 1 + ("id" in data) + ("spans" in data)
        self.draft.add(text, spans, self.source, line, id, "{}" if plain else _fields(data, (name, *used)))

    def _spans(
        self, record: Record, text: str, line: int
    ) -> tuple[list[Span] | None, tuple[str | None, ...]]:
        """A record's spans, and the fields that they and their tool take up."""
        if "data" in record and labelstudio.claims(record):
            pre = labelstudio.is_pre_annotated(record)
            self.tools["Label Studio " + ("pre-annotations" if pre else "export")] = None
            return labelstudio.spans(record, text, place(self.source, line), self.notes), ()
        if prodigy.claims(record):
            self.tools["Prodigy export"] = None
            span_field(record)
            return prodigy.spans(record, place(self.source, line), self.notes), prodigy.OWN_FIELDS
        name = span_field(record)
        if "annotation_id" in record and "annotator" in record:
            return self._flat_task(record, name, line)
        if name is None and (own := own_span(record)) is not None:
            self.tools["a row per entity"] = None
            return own, SPAN_KEYS
        if name is None:
            self.tools["text" if not self.tools else next(iter(self.tools))] = None
            return None, ()
        entries = record[name] or []
        spans = [span for entry in entries for span in spans_of(entry)]
        triples = name in ("label", "labels") and (not entries or type(entries[0]) is list)
        if self.options.format == "doccano" or (
            name != "spans"
            and (triples or "Comments" in record or (entries and "start_offset" in entries[0]))
        ):
            self.tools["doccano export"] = None
            self.draft.unit_unknown = True
            if relations := record.get("relations"):
                count = len(relations) if isinstance(relations, list) else 1
                self.notes.add("other_annotations", [place(self.source, line)], count)
            return spans, (
                name,
                *(key for key in _DOCCANO_FIELDS if key == "relations" or not record.get(key)),
            )
        self.tools["text and spans"] = None
        return spans, (name,)

    def _flat_task(
        self, record: Record, name: str | None, line: int
    ) -> tuple[list[Span], tuple[str | None, ...]]:
        """Label Studio's JSON-MIN and CSV exports have a record per annotation."""
        self.tools["Label Studio flat export"] = None
        if record["annotation_id"] in (None, "") or record.get("was_cancelled") in (True, "True", "true"):
            raise NotAnnotated
        spans = [span for entry in (record[name] or [] if name else []) for span in spans_of(entry)]
        documents = self.draft.documents
        if documents and record.get("id") is not None and documents[-1][3] == str(record["id"]):
            self.notes.add("other_annotators", [place(self.source, line)])
            documents.pop()
            self.draft.spans.pop(len(documents), None)
        return spans, (name, *labelstudio.FLAT_FIELDS)

    def _refuse_mixing(self, others: list[Any]) -> None:
        if others:
            raise BadRecord("the file mixes texts with lists of tokens. Keep each kind in a file of its own.")


def _fields(record: Record, used: tuple[str | None, ...]) -> str:
    rest = dict(record)
    for name in (*OWN_FIELDS, *used):
        rest.pop(name, None)  # type: ignore[arg-type]
    return json_text(rest) if rest else "{}"
