"""How a corpus descends from the one that the champion was trained on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.corpus.spans import in_order
from nerc.evaluation.folds import assign_folds, units
from nerc.evaluation.matching import CORRECT, match
from nerc.evaluation.overlap import sentence_hashes
from nerc.evaluation.spacing import unsqueeze

# The fold of a document that every fit trains on.
ALWAYS = -1


@dataclass(frozen=True)
class Past:
    """What a version recorded of its training corpus. It holds no text.

    Attributes
    ----------
    fingerprints, folds : ndarray
        Of each document. Without cross-validation, every fold is -1.
    gold, out_of_fold : pyarrow.Table
        Spans over those documents, with offsets as ``spacing.squeeze`` gives them.
    """

    fingerprints: Array
    folds: Array
    gold: pa.Table
    out_of_fold: pa.Table | None

    @classmethod
    def load(cls, folder: Path) -> "Past":
        tables = {path.stem: pq.ParquetFile(path).read() for path in folder.glob("*.parquet")}
        columns = (to_numpy(tables["documents"][name]) for name in ("fingerprint", "fold"))
        return cls(next(columns), next(columns), tables["gold"], tables.get("out_of_fold"))

    def moved_to(self, corpus: Corpus, spans: pa.Table) -> pa.Table:
        """Those of the stored spans whose documents are in the corpus, on the first copy of each."""
        doc = _first_rows(corpus.fingerprints, self.fingerprints)
        doc[~_is_first(self.fingerprints)] = -1
        moved = spans.set_column(0, "doc", to_arrow(doc[to_numpy(spans["doc"])]))
        return in_order(unsqueeze(corpus, moved.filter(to_arrow(to_numpy(moved["doc"]) >= 0))))

    def folds_of(self, corpus: Corpus) -> Array:
        """The fold that each of the corpus's documents was in, or ``ALWAYS``."""
        return np.append(self.folds, ALWAYS)[_first_rows(self.fingerprints, corpus.fingerprints)]

    def held_out(self, corpus: Corpus) -> Array:
        """Whether each document is the first copy of one whose copies were all in the same fold."""
        split = self.folds != self.folds[_first_rows(self.fingerprints, self.fingerprints)]
        known = np.isin(corpus.fingerprints, np.setdiff1d(self.fingerprints, self.fingerprints[split]))
        return known & _is_first(corpus.fingerprints)


@dataclass(frozen=True)
class Lineage:
    """The challenger's corpus, as old and new documents. Masks have an entry per document."""

    past: Past
    corpus: Corpus

    @cached_property
    def known(self) -> Array:
        """The champion trained on this text."""
        return np.isin(self.corpus.fingerprints, self.past.fingerprints)

    @cached_property
    def originals(self) -> Array:
        """The first copy of each known document."""
        return self.known & _is_first(self.corpus.fingerprints)

    @cached_property
    def old(self) -> Array:
        """The known documents on which out-of-fold predictions can be trusted."""
        return self.past.held_out(self.corpus) & ~repeats(self.corpus, self.corpus, ~self.known)

    @cached_property
    def new(self) -> Array:
        """One copy of each document that the champion has not met, whole or for the most part."""
        first = _is_first(self.corpus.fingerprints)
        return first & ~self.known & ~repeats(self.corpus, self.corpus, self.known)

    @cached_property
    def former_gold(self) -> pa.Table:
        """The labels that the known documents had when the champion was trained."""
        return self.past.moved_to(self.corpus, self.past.gold)

    @cached_property
    def dropped(self) -> int:
        """The number of the champion's entities whose documents are gone."""
        gone = ~np.isin(self.past.fingerprints, self.corpus.fingerprints)
        return int(gone[to_numpy(self.past.gold["doc"])].sum())

    @cached_property
    def edited(self) -> Array:
        """For each entity that was added to, removed from or changed in a known document, that document."""
        now = within(self.corpus.spans, self.originals)
        before, after, kinds = match(self.former_gold, now)
        former, current = (np.append(to_numpy(spans["doc"]), -1) for spans in (self.former_gold, now))
        return np.maximum(former[before], current[after])[kinds != CORRECT]

    def split(self, docs: Array, folds: int, seed: int) -> Array:
        """Up to ``folds`` folds over these documents, which their copies join. The rest are ``ALWAYS``."""
        part = self.corpus.take(np.flatnonzero(docs))
        fold = np.full(len(self.corpus), ALWAYS, np.int32)
        count = min(folds, len(np.unique(units(part)[to_numpy(part.spans["doc"])]))) if len(part) else 0
        fold[docs] = assign_folds(part, count, seed) if count > 1 else 0
        return fold[_first_rows(self.corpus.fingerprints, self.corpus.fingerprints)]


def within(spans: pa.Table, docs: Array) -> pa.Table:
    """The spans of the documents for which the mask is true."""
    return spans.filter(to_arrow(docs[to_numpy(spans["doc"])]))


def repeats(scored: Corpus, training: Corpus, docs: Array | None = None) -> Array:
    """Whether most of each document is sentences that the training corpus, or these documents of it, has."""
    known = sentence_hashes(training)
    if docs is not None:
        known = known[docs[_sentence_docs(training)]]
    lengths, doc = np.diff(scored.sentence_edges), _sentence_docs(scored)
    seen = np.bincount(doc, lengths * np.isin(sentence_hashes(scored), known), len(scored))
    return 2 * seen > np.bincount(doc, lengths, len(scored))


def _sentence_docs(corpus: Corpus) -> Array:
    return to_numpy(corpus.tokens["doc"])[corpus.sentence_edges[:-1]]


def _first_rows(keys: Array, wanted: Array) -> Array:
    """Where each wanted key first occurs among the keys, or -1."""
    distinct, first = np.unique(keys, return_index=True)
    at = np.minimum(np.searchsorted(distinct, wanted), len(distinct) - 1)
    return np.where(distinct[at] == wanted, first[at], -1)


def _is_first(keys: Array) -> Array:
    return _first_rows(keys, keys) == np.arange(len(keys))
