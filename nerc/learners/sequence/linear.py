"""Scoring tokens with a trained linear model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nerc.arrays import Array
from nerc.features.features import Features
from nerc.hashing import build_table, find_all
from nerc.kernels import kernel
from nerc.learners.sequence.rows import WINDOW, add_row, aligned, sum_rows, sum_windows, words_near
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
    """

    templates: Templates
    word_keys: Array
    word_rows: Array
    token_keys: Array
    weights: Array
    state_weights: Array
    steps: Array

    def score(self, features: Features, tokens: Array) -> Array:
        """A row of scores for each of these tokens."""
        word_table, token_table, weights = self._tables
        words, codes = words_near(tokens, features.sentences, features.corpus.word_ids, len(features.words))
        keys = self.templates.word_keys(features, words)
        folded = _fold(find_all(word_table, keys.ravel()).reshape(keys.shape), self.word_rows, weights)
        scores = sum_windows(folded, codes, features.sentences, tokens)
        if features.states is not None and len(self.state_weights):
            for at in range(0, len(tokens), _SLAB):
                scores[at : at + _SLAB] += features.states[tokens[at : at + _SLAB]] @ self.state_weights
        keys = self.templates.token_keys(features, tokens)
        rows = find_all(token_table, keys.ravel()).reshape(keys.shape) + 1
        sum_rows(weights, rows.T, scores)
        return scores

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        return build_table(self.word_keys), build_table(self.token_keys), aligned(self.weights)


@storable
@dataclass(frozen=True, eq=False)
class TokenTagger:
    """Gives each token the best of a set of plain tags. Scores are relative to the first tag."""

    names: list[str]
    scorer: LinearScorer

    def predict(self, features: Features) -> Array:
        """Each token's tag, as its place in ``names``."""
        scores = self.scorer.score(features, np.arange(len(features.sentences)))[:, : len(self.names) - 1]
        return np.pad(scores, ((0, 0), (1, 0))).argmax(axis=1).astype(np.int32)


@kernel()
def _fold(found: Array, word_rows: Array, weights: Array) -> Array:
    """One row of scores per distinct word and window position."""
    folded = np.zeros((found.shape[1] * WINDOW, weights.shape[1]), np.float32)
    for word in range(found.shape[1]):
        for template in range(found.shape[0]):
            key = found[template, word]
            if key >= 0:
                for position in range(WINDOW):
                    if word_rows[key, position]:
                        add_row(folded, word * WINDOW + position, weights, word_rows[key, position], 1.0)
    return folded
