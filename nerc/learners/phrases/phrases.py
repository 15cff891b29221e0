"""Ranges of tokens that may overlap: their classes, their neighbours, and the choice among them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, ranges, strings, to_numpy
from nerc.corpus import Corpus, outermost, tags
from nerc.kernels import kernel


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrase i runs from token ``first[i]`` up to, not including, token ``stop[i]``."""

    first: Array
    stop: Array

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: Array | slice) -> "Phrases":
        return Phrases(self.first[rows], self.stop[rows])

    @property
    def lengths(self) -> Array:
        return self.stop - self.first

    @property
    def keys(self) -> Array:
        """An int64 per phrase that sorts by first token, then by length."""
        return self.first.astype(np.int64) << 32 | self.stop

    @classmethod
    def union(cls, *parts: "Phrases") -> "Phrases":
        """Each phrase of the parts once, in order."""
        keys = np.unique(np.concatenate([part.keys[part.lengths > 0] for part in parts]))
        return cls(keys >> 32, keys & 0xFFFFFFFF)

    @classmethod
    def of_base(cls, corpus: Corpus, column: str) -> "Phrases":
        """The spans of a base tagger."""
        return cls(*corpus.token_ranges(tags.from_column(corpus, column)))

    @classmethod
    def runs(cls, corpus: Corpus, wanted: Array) -> "Phrases":
        """The longest runs of wanted tokens within a sentence."""
        joined = np.zeros(len(wanted) + 1, np.bool_)
        joined[1:-1] = wanted[1:] & wanted[:-1]
        joined[corpus.sentence_edges] = False
        return cls(np.flatnonzero(wanted & ~joined[:-1]), np.flatnonzero(wanted & ~joined[1:]) + 1)

    def values_from(self, others: "Phrases", values: Array) -> Array:
        """For each phrase, the value of the same phrase among ``others``, which are in order; or else 0."""
        keys = np.append(others.keys, -1)
        rows = np.searchsorted(keys[:-1], self.keys)
        return np.where(keys[rows] == self.keys, np.append(values, 0)[rows], 0)

    def tokens(self) -> tuple[Array, Array]:
        """Every token of every phrase, and the phrase that it belongs to."""
        return ranges(self.first, self.stop), np.repeat(np.arange(len(self)), self.lengths)

    def neighbour(self, corpus: Corpus, distance: int) -> Array:
        """The token so far before (negative) or after each phrase, or -1 where the sentence ends first."""
        sentence = to_numpy(corpus.tokens["sentence"])
        at = self.first + distance if distance < 0 else self.stop - 1 + distance
        inside = (at >= 0) & (at < len(sentence))
        return np.where(inside & (sentence[at * inside] == sentence[self.first]), at, -1)


def gold_phrases(corpus: Corpus) -> tuple[Phrases, Array]:
    """The outermost entities, and the class of each: 1 plus its type's place in ``corpus.labels``."""
    spans = outermost(corpus.spans)
    classes = to_numpy(pc.index_in(spans["label"], strings(corpus.labels).cast(pa.string()))) + 1
    phrases = Phrases(*corpus.token_ranges(spans))
    return phrases[phrases.lengths > 0], classes[phrases.lengths > 0]


def gold_classes(corpus: Corpus, phrases: Phrases) -> Array:
    """The class of the entity that each phrase matches exactly; 0 stands for no entity."""
    return phrases.values_from(*gold_phrases(corpus))


def token_classes(corpus: Corpus) -> Array:
    """The class of the entity that each token lies in."""
    gold, classes = gold_phrases(corpus)
    tokens, rows = gold.tokens()
    result = np.zeros(len(corpus.tokens), np.int64)
    result[tokens] = classes[rows]
    return result


def candidate_recall(corpus: Corpus, phrases: Phrases) -> float:
    """The share of entities that are among the phrases, which no classifier's recall can exceed."""
    return np.count_nonzero(gold_classes(corpus, phrases)) / max(len(gold_phrases(corpus)[0]), 1)


def without_overlaps(phrases: Phrases, scores: Array) -> Array:
    """The rows to keep, in order: the highest score wins, then the longer phrase, then the earlier."""
    order = np.lexsort((phrases.first, -phrases.lengths, -scores))
    return np.flatnonzero(_claim(phrases.first.astype(np.int64), phrases.stop.astype(np.int64), order))


@kernel()
def _claim(first: Array, stop: Array, order: Array) -> Array:
    keep = np.zeros(len(first), np.bool_)
    taken = np.zeros(stop.max() if len(stop) else 0, np.bool_)
    for row in order:
        keep[row] = True
        for token in range(first[row], stop[row]):
            keep[row] &= not taken[token]
        for token in range(first[row], stop[row]):
            taken[token] |= keep[row]
    return keep
