"""Scoring tokens with a trained linear model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from nerc.arrays import Array
from nerc.features.features import Features
from nerc.hashing import build_table, find_all
from nerc.learners.sequence.rows import WINDOW, add_row, sum_rows, sum_windows
from nerc.learners.sequence.templates import Templates
from nerc.storage import storable

_SLAB = 16384  # encoder states widened to floats at a time


@storable
@dataclass(frozen=True, eq=False)
class LinearScorer:
    """Weights by feature key.

    Attributes
    ----------
    word_keys, token_keys : ndarray of uint64
        The features that have weights. Token feature i has row ``i + 1`` of ``weights``.
    word_rows : ndarray of shape (n_word_keys, WINDOW)
        A word feature's row of ``weights`` at each position of the window, or 0.
    weights : ndarray of shape (n_rows, padded width)
    state_weights : ndarray of shape (n_state_dimensions, padded width)
    steps : ndarray of shape (TRANSITIONS, width)
    cutoff : float
        A token is O without further ado when no base tags it and its words' best score is below this.
    """

    templates: Templates
    word_keys: Array
    word_rows: Array
    token_keys: Array
    weights: Array
    state_weights: Array
    steps: Array
    cutoff: float

    def score(self, features: Features, tokens: Array | None = None) -> tuple[Array, Array]:
        """The given tokens, or else those that could be in an entity, and their scores."""
        word_table, token_table, weights = self._tables
        keys = self.templates.word_keys(features)
        folded = _fold(find_all(word_table, keys.ravel()).reshape(keys.shape), self.word_rows, weights)
        corpus, chosen = features.corpus, np.arange(len(features.sentences)) if tokens is None else tokens
        scores = sum_windows(folded, corpus.word_ids, features.sentences, chosen)
        if features.states is not None and len(self.state_weights):
            for at in range(0, len(chosen), _SLAB):
                scores[at : at + _SLAB] += features.states[chosen[at : at + _SLAB]] @ self.state_weights
        if tokens is None:
            hopeful = _exceeds(scores, self.steps.shape[1], self.cutoff)
            for name in features.bases:
                hopeful |= features.tagged(name)
            chosen = np.flatnonzero(hopeful)
            scores = scores.take(chosen, 0)
        keys = self.templates.token_keys(features, chosen)
        rows = find_all(token_table, keys.ravel()).reshape(keys.shape) + 1
        sum_rows(weights, np.ascontiguousarray(rows.T), scores)
        return chosen, scores

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        return build_table(self.word_keys), build_table(self.token_keys), self.weights.astype(np.float32)


@storable
@dataclass(frozen=True, eq=False)
class TokenTagger:
    """Gives each token the best of a set of plain tags. Scores are relative to the first tag."""

    names: list[str]
    scorer: LinearScorer

    def predict(self, features: Features) -> Array:
        """Each token's tag, as its place in ``names``."""
        scores = self.scorer.score(features, np.arange(len(features.sentences)))[1][:, : len(self.names) - 1]
        return np.pad(scores, ((0, 0), (1, 0))).argmax(axis=1).astype(np.int32)


@njit(cache=True)
def _fold(found: Array, word_rows: Array, weights: Array) -> Array:
    """One row of scores per distinct word and window position."""
    folded = np.zeros((found.shape[1] * WINDOW, weights.shape[1]), np.float32)
    for word in range(found.shape[1]):
        for template in range(found.shape[0]):
            key = found[template, word]
            if key >= 0:
                for position in range(WINDOW):
                    add_row(folded, word * WINDOW + position, weights, word_rows[key, position], 1.0)
    return folded


@njit(cache=True)
def _exceeds(scores: Array, width: int, cutoff: float) -> Array:
    result = np.empty(len(scores), np.bool_)
    for i in range(len(scores)):
        above = 0
        for k in range(np.uint64(width)):
            above += scores[i, k] > cutoff
        result[i] = above > 0
    return result
