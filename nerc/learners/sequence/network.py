"""Scoring tokens with a trained window network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nerc.arrays import Array
from nerc.features.features import Features, dequantise
from nerc.hashing import build_table, find_all, numbered
from nerc.learners.sequence.rows import REACH, WINDOW, aligned, sum_rows, sum_windows, words_near
from nerc.learners.sequence.templates import Templates
from nerc.storage import storable

_SLAB = 16384  # tokens scored at a time, which bounds the memory for hidden activations


@storable
@dataclass(frozen=True, eq=False)
class NetworkScorer:
    """A token's input is a sum of embeddings; a window of inputs feeds one layer of rectified units.

    Attributes
    ----------
    keys : ndarray of uint64
        The features that have embeddings. Feature i has row ``i + 1`` of ``embeddings``.
    layers : dict of ndarray
        ``vectors`` and ``states`` project those features into the input, ``edge`` is the input beyond a
        sentence, ``hidden`` and ``output`` are the two layers, and ``steps`` holds the transition scores.
    """

    templates: Templates
    keys: Array
    embeddings: Array
    layers: dict[str, Array]

    @property
    def steps(self) -> Array:
        return self.layers["steps"]

    def score(self, features: Features, tokens: Array) -> Array:
        """A row of scores for each of these tokens, which are in order."""
        words, codes = words_near(tokens, features.sentences, features.corpus.word_ids, len(features.words))
        of_words = np.zeros((len(words), self.embeddings.shape[1]), np.float32)
        self._embed(self.templates.word_keys(features, words)[:, :-1], of_words)
        if features.vectors is not None and "vectors" in self.layers:
            of_words += dequantise(features.vectors.take(words, 0)) @ self.layers["vectors"]
        scores = np.empty((len(tokens), self.layers["output"].shape[1]), np.float32)
        for at in range(0, len(tokens), _SLAB):
            scores[at : at + _SLAB] = self._score_slab(features, tokens[at : at + _SLAB], of_words, codes)
        return scores

    def _score_slab(self, features: Features, tokens: Array, of_words: Array, places: Array) -> Array:
        start, stop = max(tokens[0] - REACH, 0), min(tokens[-1] + REACH + 1, len(features.sentences))
        near = np.zeros(stop - start + 2 * REACH, np.bool_)
        for position in range(WINDOW):
            near[tokens - start + position] = True
        needed = np.flatnonzero(near[REACH:-REACH]) + start
        keys, words = self.templates.token_keys(features, needed), places[needed]
        # Tokens with the same word and columns have the same input, so the first layer runs once for all.
        identity = needed if "states" in self.layers else words
        distinct, kinds = numbered(keys.sum(axis=0) + identity.astype(np.uint64))
        example = np.empty(len(distinct), np.int64)
        example[kinds] = np.arange(len(kinds))
        inputs = np.concatenate([of_words.take(words[example], 0), self.layers["edge"]])
        self._embed(keys.take(example, 1), inputs)
        if features.states is not None and "states" in self.layers:
            inputs[:-1] += dequantise(features.states[needed[example]]) @ self.layers["states"]
        codes = np.zeros(stop - start, np.int32)
        codes[needed - start] = kinds
        folded = (inputs @ self._tables[2]).reshape(-1, self.layers["hidden"].shape[1])
        hidden = sum_windows(folded, codes, features.sentences[start:stop], tokens - start)
        hidden += self.layers["hidden_bias"]
        return np.maximum(hidden, 0, out=hidden) @ self.layers["output"] + self.layers["output_bias"]

    def _embed(self, keys: Array, totals: Array) -> None:
        table, embeddings, _ = self._tables
        sum_rows(embeddings, find_all(table, keys.T.ravel()).reshape(keys.shape[::-1]) + 1, totals)

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        width = self.embeddings.shape[1]
        by_position = self.layers["hidden"].reshape(WINDOW, width, -1).transpose(1, 0, 2).reshape(width, -1)
        return build_table(self.keys), aligned(self.embeddings), by_position
