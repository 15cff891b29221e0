"""Setting aside the tokens that cannot be part of an entity, which in most text is most of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nerc.arrays import Array
from nerc.features.features import Features
from nerc.hashing import build_table, find_all, mix, numbered
from nerc.kernels import kernel
from nerc.learners.sequence.rows import REACH, WINDOW, neighbour
from nerc.learners.sequence.templates import Templates
from nerc.storage import storable

COLUMNS = ("lower", "shape", "suffix3", "prefix4", "cluster", "casing", "vector_cluster", "text_cluster")
FLOOR = 0.015  # the probability below which a token is set aside
_PASSES, _RATE = 2, 0.225


@storable
@dataclass(frozen=True, eq=False)
class Sieve:
    """A logistic regression, on the words of its window alone, of whether a token is in an entity.

    Attributes
    ----------
    keys : ndarray of uint64
    weights : ndarray of shape (1 + n_keys, WINDOW)
        Row 0 is for unknown keys, and holds zeros.
    """

    templates: Templates
    keys: Array
    weights: Array

    @classmethod
    def fit(cls, features: Features, inside: Array) -> "Sieve":
        templates = Templates([(name, REACH) for name in COLUMNS if name in features.words.column_names], [])
        keys, ids = numbered(templates.word_keys(features))
        weights, random = np.zeros((1 + len(keys), WINDOW), np.float32), np.random.default_rng(0)
        order = np.concatenate([random.permutation(len(inside)) for _ in range(_PASSES)])
        rows = np.ascontiguousarray(ids.T + 1)
        _regress(weights, rows, features.corpus.word_ids, features.sentences, inside, order)
        kept = np.flatnonzero(np.abs(weights[1:]).max(axis=1) > 0.02)
        return cls(templates, keys[kept], weights[np.append(0, kept + 1)])

    def __call__(self, features: Features) -> Array:
        """The tokens that may be in an entity, or that a base tagger puts in one."""
        keys = self.templates.word_keys(features)
        rows = find_all(self._table, keys.ravel()).reshape(keys.shape) + 1
        odds = _log_odds(self.weights, rows, features.corpus.word_ids, features.sentences)
        hopeful = odds > np.log(FLOOR / (1 - FLOOR))
        for name in features.bases:
            hopeful |= features.tagged(name)
        return np.flatnonzero(hopeful)

    @cached_property
    def _table(self) -> Array:
        return build_table(self.keys)


@kernel()
def _log_odds(weights: Array, rows: Array, words: Array, sentences: Array) -> Array:
    folded = np.zeros((rows.shape[1], WINDOW), np.float32)
    for template in range(rows.shape[0]):
        for word in range(rows.shape[1]):
            for position in range(WINDOW):
                folded[word, position] += weights[np.uint32(rows[template, word]), position]
    odds = np.zeros(len(words), np.float32)
    for token in range(len(words)):
        for position in range(WINDOW):
            other = neighbour(sentences, token, position - REACH)
            odds[token] += folded[words[other] if other >= 0 else -1, position]
    return odds


@kernel(fastmath=True, error_model="numpy")
def _regress(
    weights: Array, rows: Array, words: Array, sentences: Array, inside: Array, order: Array
) -> None:
    """Adagrad. A quarter of the features are hidden at each step, as an unknown word's would be."""
    flat, squares = weights.reshape(-1), np.ones(weights.size, np.float32)
    active, noise = np.empty(WINDOW * rows.shape[1], np.uint32), np.uint64(1)
    for token in order:
        count, odds = 0, 0.0
        for position in range(WINDOW):
            other = neighbour(sentences, token, position - REACH)
            word, noise = words[other] if other >= 0 else -1, mix(noise, np.uint64(token))
            for template in range(rows.shape[1]):
                active[count] = rows[word, template] * WINDOW + position
                count += (noise >> np.uint64(2 * template)) & np.uint64(3) != 0
        for k in range(count):
            odds += flat[active[k]]
        error = 1 / (1 + np.exp(-odds)) - inside[token]
        if abs(error) > 1e-3:
            for k in range(count):
                squares[active[k]] += error * error
                flat[active[k]] -= _RATE * error / np.sqrt(squares[active[k]])
    weights *= np.float32(0.75)
