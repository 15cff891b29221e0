"""Documents, their tokens and their spans, as Arrow tables."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, Column, coded, ranges, run_edges, strings, to_arrow, to_numpy, whole
from nerc.corpus.characters import substrings
from nerc.corpus.spans import in_order, places, span_table
from nerc.corpus.tokenizer import Tokenizer
from nerc.errors import UserError


class Tagger(Protocol):
    """Anything that finds entities: the rules, a trained model, somebody else's pipeline."""

    def find(self, corpus: "Corpus") -> pa.Table:
        """A span table over the corpus's documents, in order and without overlaps."""
        ...


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A labelled or unlabelled collection of texts.

    Attributes
    ----------
    documents : pyarrow.Table
        ``id`` and ``text``. Readers may add ``source`` and ``line`` (where the document starts), ``fields``
        (the record's other fields, as JSON) and ``continues``. A file without document marks gives a
        document per sentence, and ``continues`` is true for each that follows another.
    spans : pyarrow.Table
        ``doc`` (a row of ``documents``), ``start``, ``end`` and ``label``, in order. They may nest.
    given_tokens : pyarrow.Table or None
        The tokens that came with the file, or that ``tokenized`` fixed; see ``tokens``.
    notes : dict
        What the reader recognised, repaired and left out, as JSON values.
    """

    documents: pa.Table
    spans: pa.Table = field(default_factory=span_table)
    given_tokens: pa.Table | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_texts(cls, texts: str | Iterable[str], spans: pa.Table | None = None) -> "Corpus":
        """A corpus of raw texts, whose ids are their positions."""
        listed = [texts] if isinstance(texts, str) else list(texts)
        try:
            column = strings(listed)
        except (AttributeError, UnicodeEncodeError) as error:
            place = next((i for i, text in enumerate(listed) if not isinstance(text, str)), None)
            fault = (
                f"text {place} is {listed[place]!r:.40}" if place is not None else "one has a lone surrogate"
            )
            raise UserError(f"Texts must be Unicode strings, but {fault}.") from error
        ids = to_arrow(np.arange(len(column))).cast(pa.string())
        documents = pa.Table.from_arrays([ids, column], ["id", "text"])
        if spans is None:
            return cls(documents)
        doc, start, end = (to_numpy(spans[name]) for name in ("doc", "start", "end"))
        lengths = np.array([*map(len, listed), 0])[np.clip(doc, -1, len(listed))]
        for row in np.flatnonzero((start < 0) | (start >= end) | (end > lengths))[:1]:
            raise UserError(f"Span {row}, {start[row]} to {end[row]}, is no part of text {doc[row]}.")
        return cls(documents, in_order(spans))

    def __len__(self) -> int:
        return len(self.documents)

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} documents, {len(self.spans):,} entities of {len(self.labels)} types>"

    def _repr_html_(self) -> str:
        from nerc.review.highlight import preview

        return preview(self)

    @cached_property
    def tokens(self) -> pa.Table:
        """A row per token: ``doc``, ``sentence`` (counted through the corpus), ``start``, ``end``, ``word``.

        ``word`` and any further text columns, such as ``pos``, are dictionary columns in one chunk. Raw
        text is tokenised on first use, with no regard to its spans, so no label leaks into the tokens.
        """
        return Tokenizer()(self.documents["text"]) if self.given_tokens is None else self.given_tokens

    @cached_property
    def labels(self) -> list[str]:
        """The entity types, sorted."""
        return sorted(pc.unique(self.spans["label"]).to_pylist())

    @property
    def vocabulary(self) -> pa.Array:
        """The distinct words. A part of a corpus keeps the whole one's vocabulary."""
        return whole(self.tokens["word"]).dictionary

    @cached_property
    def word_ids(self) -> Array:
        """Each token's place in ``vocabulary``."""
        return to_numpy(self.tokens["word"])

    @cached_property
    def sentence_edges(self) -> Array:
        """The first token of each sentence, then the number of tokens."""
        return run_edges(to_numpy(self.tokens["sentence"]))

    @cached_property
    def document_edges(self) -> Array:
        """The first token of each document, then the number of tokens."""
        return np.searchsorted(to_numpy(self.tokens["doc"]), np.arange(len(self) + 1, dtype=np.int32))

    @cached_property
    def continues(self) -> Array:
        """For each document, whether it is the next sentence of a file without document marks."""
        if "continues" in self.documents.column_names:
            return to_numpy(self.documents["continues"])
        return np.zeros(len(self), np.bool_)

    @cached_property
    def passage_edges(self) -> Array:
        """Like ``document_edges``, with each run of continuing documents as one passage of running text."""
        opens = np.append(~self.continues, True)
        opens[0] = True
        return self.document_edges[opens]

    @cached_property
    def fingerprints(self) -> Array:
        """A uint64 per document, equal for texts that differ at most in white space."""
        texts = self.documents["text"].to_pylist()
        digests = (hashlib.blake2b("".join(text.split()).encode(), digest_size=8).digest() for text in texts)
        return np.frombuffer(b"".join(digests), "<u8")

    def tokenized(self, tokenizer: Tokenizer) -> "Corpus":
        """The corpus with fixed tokens: those it came with, or else the tokeniser's."""
        if self.given_tokens is not None:
            return self
        return replace(self, given_tokens=tokenizer(self.documents["text"]))

    def with_columns(self, columns: dict[str, Column]) -> "Corpus":
        """The corpus with token columns added or replaced."""
        merged = dict(zip(self.tokens.column_names, self.tokens.columns)) | columns
        return replace(self, given_tokens=pa.Table.from_arrays(list(merged.values()), list(merged)))

    def with_spans(self, spans: pa.Table) -> "Corpus":
        return replace(self, spans=spans)

    def span_texts(self, spans: pa.Table) -> pa.Array:
        """The text that each span covers."""
        return substrings(
            self.documents["text"], *(to_numpy(spans[name]) for name in ("doc", "start", "end"))
        )

    def token_ranges(self, spans: pa.Table) -> tuple[Array, Array]:
        """For each span, the first token that it touches and the token after its last."""
        first = np.searchsorted(places(self.tokens, "end"), places(spans, "start"), "right")
        return first, np.maximum(first, np.searchsorted(places(self.tokens, "start"), places(spans, "end")))

    def spans_at(self, first: Array, stop: Array, label: pa.Array, score: Array | None = None) -> pa.Table:
        """The span table for ranges of tokens; the inverse of ``token_ranges``."""
        doc, start, end = (to_numpy(self.tokens[name]) for name in ("doc", "start", "end"))
        return span_table(doc[first], start[first], end[stop - 1], label, score)

    def token_rows(self, docs: Array) -> Array:
        """The rows of ``tokens`` that belong to these documents."""
        return ranges(self.document_edges[docs], self.document_edges[docs + 1])

    def take(self, docs: Array | Sequence[int]) -> "Corpus":
        """These documents, numbered anew in the order given."""
        docs = np.asarray(docs, np.int64)
        documents = self.documents.take(to_arrow(docs))
        if "continues" in documents.column_names:
            adjacent = np.diff(docs, prepend=docs[:1]) == 1
            documents = _set(documents, "continues", self.continues[docs] & adjacent)
        tokens = None
        if self.given_tokens is not None:
            tokens = _rows_of(self.given_tokens, docs)
            opens = np.diff(to_numpy(tokens["sentence"]), prepend=-1) | np.diff(
                to_numpy(tokens["doc"]), prepend=-1
            )
            tokens = _set(tokens, "sentence", np.cumsum(opens != 0, dtype=np.int32) - 1)
        return Corpus(documents, _rows_of(self.spans, docs), tokens, self.notes)

    @classmethod
    def concat(cls, parts: Sequence["Corpus"]) -> "Corpus":
        """One corpus of all the parts, without their notes. Only token columns that all have are kept."""
        firsts = np.cumsum([0, *map(len, parts)]).tolist()
        documents = pa.concat_tables([part.documents for part in parts], promote_options="permissive")
        if "continues" in documents.column_names:
            documents = _set(documents, "continues", np.concatenate([part.continues for part in parts]))
        spans = [_shift(part.spans, "doc", first) for part, first in zip(parts, firsts)]
        tokens = None
        if any(part.given_tokens is not None for part in parts):
            names = [
                n for n in parts[0].tokens.column_names if all(n in p.tokens.column_names for p in parts)
            ]
            sentences = np.cumsum([0, *(len(part.sentence_edges) - 1 for part in parts)]).tolist()
            tables = [
                _shift(_shift(part.tokens.select(names), "doc", first), "sentence", sentence)
                for part, first, sentence in zip(parts, firsts, sentences)
            ]
            tokens = (
                pa.concat_tables(tables, promote_options="permissive").unify_dictionaries().combine_chunks()
            )
        return cls(documents, pa.concat_tables(spans, promote_options="permissive"), tokens)

    def save(self, folder: Path) -> None:
        """Write a Parquet file per table."""
        import pyarrow.parquet as pq

        folder.mkdir(parents=True, exist_ok=True)
        for name, table in (
            ("documents", self.documents),
            ("spans", self.spans),
            ("tokens", self.given_tokens),
        ):
            if table is not None:
                pq.write_table(table, folder / f"{name}.parquet")
        (folder / "notes.json").write_text(
            json.dumps({"tokens": self.given_tokens is not None, **self.notes})
        )

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        import pyarrow.parquet as pq

        notes = json.loads((folder / "notes.json").read_text())
        documents, spans = (
            pq.ParquetFile(folder / f"{name}.parquet").read() for name in ("documents", "spans")
        )
        tokens = None
        if notes.pop("tokens"):
            table = pq.ParquetFile(folder / "tokens.parquet").read()
            tokens = pa.table([_canonical(column) for column in table.columns], table.column_names)
        return cls(documents.combine_chunks(), spans.combine_chunks(), tokens, notes)


def _canonical(column: pa.ChunkedArray) -> pa.Array:
    """One chunk; Parquet keeps a dictionary per row group."""
    if not pa.types.is_dictionary(column.type):
        return whole(column)
    array = whole(column.unify_dictionaries())
    return coded(to_numpy(array), array.dictionary.cast(pa.large_string()))


def _set(table: pa.Table, name: str, values: Array) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, to_arrow(values))


def _shift(table: pa.Table, name: str, amount: int) -> pa.Table:
    return _set(table, name, to_numpy(table[name]) + amount)


def _rows_of(table: pa.Table, docs: Array) -> pa.Table:
    """The rows of a span or token table that belong to these documents, with ``doc`` numbered anew."""
    starts, ends = (np.searchsorted(to_numpy(table["doc"]), docs + step) for step in (0, 1))
    taken = table.take(to_arrow(ranges(starts, ends)))
    return _set(taken, "doc", np.repeat(np.arange(len(docs), dtype=np.int32), ends - starts))
