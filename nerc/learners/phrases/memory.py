"""How often each word or phrase had each class in training: a gazetteer harvested inside the fold."""

from dataclasses import dataclass

import numpy as np

from nerc.arrays import Array
from nerc.learners.phrases.phrases import Phrases
from nerc.storage import storable

_BLOCKS = 10
_ODD = np.uint64(0x9E3779B97F4A7C15)


def blocks_of(tokens: Array, n_tokens: int) -> Array:
    """Which tenth of the corpus each token lies in. A story's mentions stay together, as in new text."""
    return tokens.astype(np.int64) * _BLOCKS // n_tokens


def joined(*hashes: Array) -> Array:
    """One hash for several, in their order."""
    result = hashes[0]
    for more in hashes[1:]:
        result = (result ^ result >> np.uint64(29)) * _ODD + more
    return result


def phrase_hashes(token_hashes: Array, phrases: Phrases) -> Array:
    """A hash of each phrase's tokens."""
    tokens, rows = phrases.tokens()
    placed = joined(
        token_hashes[tokens], (tokens - phrases.first[rows]).astype(np.uint64), np.zeros(1, np.uint64)
    )
    sums = np.append(np.uint64(0), np.cumsum(placed))
    return np.diff(sums[np.append(0, np.cumsum(phrases.lengths))])


@storable
@dataclass(frozen=True)
class Memory:
    """Class counts by hash.

    Attributes
    ----------
    keys : ndarray of shape (n_keys,)
        In order.
    counts : ndarray of shape (n_keys + 1, n_classes)
        The last row, all zero, serves unknown keys.
    """

    keys: Array
    counts: Array

    @classmethod
    def fit(cls, keys: Array, classes: Array, n_classes: int) -> "Memory":
        distinct, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(rows * n_classes + classes, minlength=(len(distinct) + 1) * n_classes)
        return cls(distinct, counts.reshape(-1, n_classes).astype(np.float32))

    def recall(self, keys: Array) -> Array:
        """The counts for each key."""
        rows = np.searchsorted(self.keys, keys)
        rows[np.append(self.keys, np.uint64(0))[rows] != keys] = len(self.keys)
        return self.counts[rows]

    def recall_elsewhere(
        self, asked: tuple[Array, Array], learned: tuple[Array, Array], classes: Array
    ) -> Array:
        """``recall`` for training examples, without what their own block of the corpus taught.

        A classifier that saw an example's own label among its counts would trust them far too much.
        ``asked`` and ``learned`` are each keys and their blocks; ``classes`` goes with ``learned``.
        """
        own = Memory.fit(joined(learned[0], learned[1].astype(np.uint64)), classes, self.counts.shape[1])
        return self.recall(asked[0]) - own.recall(joined(asked[0], asked[1].astype(np.uint64)))
