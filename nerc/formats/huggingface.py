"""Lists of tokens: with a tag each, as Hugging Face datasets have them, or with GLiNER's token ranges.

{"tokens": ["Mira", "sails"], "ner_tags": [1, 0]}
{"tokenized_text": ["Mira", "sails"], "ner": [[0, 0, "PER"]]}
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.formats.cells import matches, recoded, repeated, trimmed
from nerc.formats.documents import document_table
from nerc.formats.notes import Notes, shown
from nerc.formats.options import ReadOptions
from nerc.formats.record import BadRecord, Record, span_field, spans_of
from nerc.formats.rows import Rows, tagged_spans, token_corpus

TOKEN_FIELDS = ("tokens", "words", "tokenized_text")
TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "ner_labels", "bio_tags", "label")
_STYLE = {"columns": ["word"], "tags": [], "separator": "\t", "document_marks": False}


def fields_of(record: Record, options: ReadOptions) -> tuple[str, str | None] | None:
    """The names of a record's tokens and tags, if it is to be read as a list of tokens."""
    names = (options.token_column,) if options.token_column else TOKEN_FIELDS
    tokens = next((name for name in names if type(record.get(name)) is list), None)
    if tokens is None or (record[tokens] and isinstance(record[tokens][0], dict | list)):
        return None
    if options.tag_column and options.tag_column not in record:
        raise BadRecord(f"the record has no field {options.tag_column!r}, only {shown(list(record), 100)}.")
    has_text = isinstance(record.get(options.text_field or "text"), str)
    for name in (options.tag_column,) if options.tag_column else TAG_FIELDS:
        tags = record.get(name)
        if (
            type(tags) is list
            and not (tags and isinstance(tags[0], dict | list))
            and (tags or not record[tokens])
        ):
            return None if has_text and not options.annotations else (tokens, name)
    return None if has_text else (tokens, None)


def label_names(features: object, options: ReadOptions) -> tuple[str, ...] | None:
    """The tags' names in a dataset's description of its features, in any of the shapes that it has had."""
    for name in (options.tag_column, *TAG_FIELDS):
        feature: Any = features.get(name) if isinstance(features, Mapping) else None
        feature = feature[0] if isinstance(feature, list) and feature else feature
        if isinstance(feature, dict) and isinstance(inner := feature.get("feature", feature), dict):
            if isinstance(inner.get("names"), list):
                return tuple(map(str, inner["names"]))
    return None


def with_dataset_labels(options: ReadOptions, path: Path, metadata: bytes | None = None) -> ReadOptions:
    """The options with the names from Parquet metadata, or from a ``dataset_info.json`` beside the file."""
    info = path.parent / "dataset_info.json"
    if options.labels or not (metadata or info.is_file()):
        return options
    try:
        features = (
            json.loads(metadata)["info"]["features"]
            if metadata
            else json.loads(info.read_bytes())["features"]
        )
    except (ValueError, LookupError, TypeError):
        return options
    return replace(options, labels=label_names(features, options))


@dataclass
class TokenLists:
    """The records of one file that are lists of tokens. Each is a sentence and a document."""

    source: str
    options: ReadOptions
    notes: Notes
    labelled: bool = False
    words: list[str] = field(default_factory=list)
    tags: list[Any] = field(default_factory=list)
    ranges: list[tuple[int, int, str]] = field(default_factory=list)
    records: list[tuple[int, int, str, bool, str, bool]] = field(default_factory=list)

    def add(self, record: Record, names: tuple[str, str | None], line: int, fields: str) -> None:
        words = record[names[0]]
        if not {str}.issuperset(map(type, words)):
            odd = next(word for word in words if type(word) is not str)
            raise BadRecord(f"tokens must be strings, and one is {'null' if odd is None else shown(odd)}.")
        tagged = bool(names[1]) and self.options.annotations
        if tagged:
            tags = record[names[1] or ""]
            if len(tags) != len(words):
                raise BadRecord(f"the record has {len(words)} tokens and {len(tags)} tags.")
            self.tags += tags
            self.labelled = True
        elif self.options.annotations and (name := span_field(record)):
            self._add_ranges(record[name] or [], len(words))
        self.words += words
        id = record.get("id")
        self.records.append(
            (len(words), line, "" if id is None else str(id), type(id) is int, fields, tagged)
        )

    def _add_ranges(self, entries: list[Any], count: int) -> None:
        """GLiNER's triples include their last token. Objects, like all other offsets, end before ``end``."""
        found = [
            (first, last + (type(entry) is list), label)
            for entry in entries
            for first, last, label, _ in spans_of(entry)
        ]
        for first, stop, label in found:
            if not (0 <= first < stop <= count and label):
                raise BadRecord(f"the span {shown(label)} at token {first} does not fit the {count} tokens.")
        self.ranges += [
            (len(self.words) + first, len(self.words) + stop, label) for first, stop, label in found
        ]
        self.labelled = True

    def finish(self) -> Corpus:
        counts, line, ids, numeric, fields, tagged = zip(*self.records)
        record = np.repeat(np.arange(len(counts)), counts)
        words = trimmed(strings(self.words))
        columns = [words, self._tag_column(np.array(tagged)[record])] if self.tags else [words]
        rows = Rows(self.source, columns, np.array(line)[record], record)
        kept = ~matches(words, r"^[\s\pZ\x{85}]*$")
        rows.note(self.notes, "blank_tokens", np.flatnonzero(~kept))
        rows = rows.where(kept)
        corpus, spans, scheme = token_corpus(rows, 0), span_table(), ""
        if self.tags:
            spans, scheme = tagged_spans(corpus, rows, 1, self.options.labels, self.notes)
        if self.ranges:
            *edges, labels = zip(*self.ranges)
            first, stop = np.append(0, np.cumsum(kept))[np.array(edges)]
            real = first < stop
            self.notes.add("empty_spans", [self.source], np.count_nonzero(~real))
            more = corpus.spans_at(first[real], stop[real], strings(labels).filter(to_arrow(real)))
            spans = pa.concat_tables([spans, more])
        self.notes.recognise("lists of tokens" + f" and tags ({scheme})" * bool(scheme))

        # Records without tokens stay, as empty documents.
        present = np.bincount(rows.sentence, minlength=len(counts)) > 0
        text = pc.replace_with_mask(
            repeated("", len(counts)), to_arrow(present), corpus.documents["text"].chunk(0)
        )
        documents = document_table(
            text,
            self.source,
            np.array(line),
            strings(ids),
            np.array(numeric),
            strings(fields),
            np.arange(len(ids)) > 0,
        )
        position = np.flatnonzero(present).astype(np.int32)
        spans, tokens = (
            t.set_column(0, "doc", to_arrow(position[to_numpy(t["doc"])])) for t in (spans, corpus.tokens)
        )
        return Corpus(documents, spans, tokens, {"labelled": self.labelled, "style": _STYLE})

    def _tag_column(self, tagged: Array) -> pa.DictionaryArray:
        try:
            distinct = list(dict.fromkeys(self.tags))
        except TypeError:
            self.tags = [str(tag) for tag in self.tags]
            distinct = list(dict.fromkeys(self.tags))
        code_of = {tag: code for code, tag in enumerate(distinct)}
        codes = np.full(len(tagged), len(distinct), np.int32)
        codes[tagged] = np.fromiter(map(code_of.__getitem__, self.tags), np.int32, len(self.tags))
        names = strings(
            [*(str(int(t) if type(t) is float and t.is_integer() else t).strip() for t in distinct), "O"]
        )
        return recoded(pa.DictionaryArray.from_arrays(to_arrow(codes), names), names)
