"""The second stage: choosing among the first stage's likely spans.

It sees each whole phrase and what the first stage made of the same words elsewhere in the passage. Its
output is a calibrated probability, and the threshold on it is the one that maximises the expected F1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerc.arrays import Array
from nerc.corpus.tags import decode
from nerc.features.context import UNMARKED_REACH
from nerc.features.features import Features
from nerc.hashing import build_table, find_all, mix
from nerc.kernels import kernel
from nerc.learners.logistic import fit_correction, logit, sigmoid
from nerc.storage import storable

# The weights on ``evidence`` where a corpus says nothing else. The first ones are on the span alone.
_USUAL, _OWN_COLUMNS = np.array([1, 0, 0, 0, 0.8, -0.8, 0.4, -0.4]), 4


class Candidates(NamedTuple):
    """Likely spans, in order of their first token. They may overlap."""

    first: Array
    stop: Array
    types: Array
    chances: Array


@storable
@dataclass(frozen=True, eq=False)
class Judge:
    weights: Array
    threshold: float

    @classmethod
    def fit(cls, features: Features, found: Candidates, gold: Array) -> "Judge":
        """Learn from the candidates of a first stage that has not seen these gold tags."""
        truth = set(zip(*(values.tolist() for values in decode(gold))))
        right = np.array(
            [span in truth for span in zip(*(values.tolist() for values in found[:3]))], np.bool_
        )
        # Single sentences say little of other mentions, and that little misleads on running text.
        is_running = len(features.corpus.sentence_edges) > 2 * len(features.corpus.passage_edges)
        learned, weights = len(_USUAL) if is_running else _OWN_COLUMNS, _USUAL.copy()
        weights[:learned] = fit_correction(
            evidence(features, found)[:, :learned], right, prior=_USUAL[:learned]
        )
        # With calibrated probabilities, the best threshold is half the F1 that it leads to.
        threshold = 0.35
        for _ in range(3):
            chosen, _ = cls(weights, threshold).choose(features, found)
            threshold = (right[chosen].sum() + 3.5) / (len(chosen) + len(truth) + 10)
        return cls(weights, float(threshold))

    def choose(self, features: Features, found: Candidates) -> tuple[Array, Array]:
        """Which candidates to keep, likeliest first among overlapping ones, and their probabilities."""
        chances = sigmoid(evidence(features, found) @ self.weights)
        passing = np.flatnonzero(chances >= self.threshold)
        ranked = passing[np.argsort(-chances[passing], kind="stable")]
        chosen = np.flatnonzero(_without_overlaps(ranked, found.first, found.stop, len(features.sentences)))
        return chosen, chances[chosen]


def evidence(features: Features, found: Candidates) -> Array:
    """A row of numbers per candidate, its log odds first."""
    first, stop, types, chances = found
    corpus = features.corpus
    edges = corpus.passage_edges
    passages = np.searchsorted(edges, first, "right") - 1
    if corpus.continues.any():
        passages = edges[passages] + (first - edges[passages]) // (2 * UNMARKED_REACH)
    extent = _totals(first.astype(np.uint64) << np.uint64(32) | stop.astype(np.uint64), chances)
    columns = [logit(chances), np.ones(len(first)), logit(extent) - logit(chances), np.log(stop - first)]
    # Candidates with the same key that end at the same token are rivals for one mention, not other mentions.
    here = stop.astype(np.uint64) << np.uint64(20)
    for key in _phrase_keys(features.hashes("lower"), corpus.word_ids, first, stop, passages):
        typed = key + types.astype(np.uint64)
        agreeing = _totals(typed, chances) - _totals(typed + here, chances)
        others = _totals(key, chances) - _totals(key + here, chances)
        columns += [agreeing / (others + 0.5), (others - agreeing) / (others + 0.5)]
    return np.stack(columns, axis=1)


@kernel()
def _totals(keys: Array, values: Array) -> Array:
    """For each row, the sum of the values that share its key."""
    mixed, sums = np.empty(len(keys), np.uint64), np.zeros(len(keys))
    for i in range(len(keys)):
        mixed[i] = mix(np.uint64(0), keys[i])
    groups = find_all(build_table(mixed), mixed)
    for i in range(len(keys)):
        sums[groups[i]] += values[i]
    for i in range(len(keys)):  # a group is known by its first row, whose sum this leaves as it is
        sums[i] = sums[groups[i]]
    return sums


@kernel()
def _phrase_keys(hashes: Array, words: Array, first: Array, stop: Array, passages: Array) -> Array:
    """Keys that are equal, within a passage, for the same whole phrase and for the same last word."""
    keys = np.empty((2, len(first)), np.uint64)
    for i in range(len(first)):
        keys[0, i] = passages[i]
        for token in range(first[i], stop[i]):
            keys[0, i] = mix(keys[0, i], hashes[words[token]])
        keys[1, i] = mix(np.uint64(passages[i]), hashes[words[stop[i] - 1]])
    return keys


@kernel()
def _without_overlaps(ranked: Array, first: Array, stop: Array, n_tokens: int) -> Array:
    taken, kept = np.zeros(n_tokens, np.bool_), np.zeros(len(first), np.bool_)
    for i in ranked:
        clashes = 0
        for token in range(first[i], stop[i]):
            clashes += taken[token]
        if not clashes:
            kept[i] = True
            taken[first[i] : stop[i]] = True
    return kept
