"""Lists of tokens: with a tag each, as Hugging Face datasets have them, or with GLiNER's token ranges.

{"tokens": ["Mira", "sails"], "ner_tags": [1, 0]}
{"tokenized_text": ["Mira", "sails"], "ner": [[0, 0, "PER"]]}
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.formats.cells import matches, recoded, repeated, trimmed
from nerc.formats.delimited import TAG_SEQUENCE, is_tag
from nerc.formats.documents import document_table
from nerc.formats.labelsets import TAG_FIELDS, dataset_names
from nerc.formats.notes import Notes, shown
from nerc.formats.options import ReadOptions
from nerc.formats.record import BadRecord, Record, has_text, span_field, spans_of
from nerc.formats.rows import Rows, tagged_spans, token_corpus

TOKEN_FIELDS = ("tokens", "words", "tokenized_text")
_STYLE = {"columns": ["word"], "tags": [], "separator": "\t", "document_marks": False}
_TEXT_FIELDS = ("text", "sentence", "token", "word")


class Lists(NamedTuple):
    """A record's tokens, any tags, and the fields that held them."""

    words: list[Any]
    tags: list[Any] | None
    fields: tuple[str | None, ...]


def _is_flat(value: object) -> bool:
    return type(value) is list and not (value and isinstance(value[0], dict | list))


def lists_of(record: Record, options: ReadOptions) -> Lists | None:
    """The tokens and tags of a record that is to be read as such."""
    names = (options.token_column,) if options.token_column else (*TOKEN_FIELDS, *_TEXT_FIELDS)
    if not options.annotations and has_text(record, options.text_field):
        return None
    tokens = next((name for name in names if name in record and _is_flat(record[name])), None)
    if tokens is None:
        tagless = not options.annotations or span_field(record)
        return None if tagless else _split_text(record, (options.text_field, *names), options)
    words = record[tokens]
    if options.tag_column and options.tag_column not in record:
        raise BadRecord(f"the record has no field {options.tag_column!r}, only {shown(list(record), 100)}.")
    for name in (options.tag_column,) if options.tag_column else TAG_FIELDS:
        if _is_flat(tags := record.get(name)) and (tags or not words):
            return Lists(words, tags, (tokens, name))
    for name, tags in record.items():
        if name != tokens and not re.search("chunk|pos|pred", name) and _spelled_tags(tags):
            return Lists(words, _spelled_tags(tags), (tokens, name))
    return None if has_text(record, options.text_field) else Lists(words, None, (tokens,))


def _spelled_tags(value: Any) -> list[str] | None:
    """The tags in a list, or in a string such as ``B-PER I-PER O``."""
    if type(value) is str:
        return re.split("[ ,]+", value.strip()) if TAG_SEQUENCE.fullmatch(value.strip()) else None
    spelled = _is_flat(value) and value and all(type(tag) is str and is_tag(tag) for tag in value)
    return value if spelled else None


def _split_text(record: Record, names: tuple[str | None, ...], options: ReadOptions) -> Lists | None:
    """Tokens with spaces between them, if there are tags beside them."""
    tokens = next((name for name in names if name and type(record.get(name)) is str), None)
    tokens = tokens or next(
        (name for name in record if name.lower() in names and type(record[name]) is str), None
    )
    for name in (options.tag_column,) if options.tag_column else TAG_FIELDS:
        if tokens and (tags := _spelled_tags(record.get(name))):
            return Lists(record[tokens].split(), tags, (tokens, name))
    return None


def with_dataset_labels(options: ReadOptions, path: Path, metadata: bytes | None = None) -> ReadOptions:
    return replace(options, labels=options.labels or dataset_names(path, options.tag_column, metadata))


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

    def add(self, record: Record, lists: Lists, line: int, fields: str) -> None:
        words, tags, _ = lists
        if not {str}.issuperset(map(type, words)):
            odd = next(word for word in words if type(word) is not str)
            raise BadRecord(f"tokens must be strings, and one is {'null' if odd is None else shown(odd)}.")
        tagged = tags is not None and self.options.annotations
        if tagged and tags is not None:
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
        corpus, spans, scheme = token_corpus(rows.where(kept), 0), span_table(), ""
        if self.tags:
            spans, scheme = tagged_spans(corpus, rows, kept, 1, self.options.labels, self.notes)
        if self.ranges:
            *edges, labels = zip(*self.ranges)
            first, stop = np.append(0, np.cumsum(kept))[np.array(edges)]
            real = first < stop
            self.notes.add("empty_spans", [self.source], np.count_nonzero(~real))
            more = corpus.spans_at(first[real], stop[real], strings(labels).filter(to_arrow(real)))
            spans = pa.concat_tables([spans, more])
        self.notes.recognise("lists of tokens" + f" and tags ({scheme})" * bool(scheme))

        # Records without tokens stay, as empty documents.
        present = np.bincount(record[kept], minlength=len(counts)) > 0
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
