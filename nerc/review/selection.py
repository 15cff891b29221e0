"""Choosing sentences that between them settle the most doubt for the fewest tokens.

A sentence is worth the doubt on its words, and a word counts for more the more doubt hangs on it in the
whole input. Each choice marks down the words that it covers, so that the next is about something else.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nerc.arrays import Array

# Words are counted by hash, so that memory does not grow with the input.
BUCKETS = 1 << 22
_SETTLED = 0.05  # a mention with less doubt than this teaches nothing about its word


@dataclass(frozen=True)
class Strategy:
    """The defaults were chosen on development data, with ``benchmarks/suggest.py --strategies``.

    Attributes
    ----------
    sharpness : float
        A token's doubt is the chance that its likeliest tag is wrong, to this power.
    spread : float
        A word's weight is one plus its doubt over the whole input, to this power.
    repeat : float
        The share of its weight that a word keeps each time it is chosen.
    overhead : int
        What a sentence costs beyond its tokens.
    """

    sharpness: float = 0.5
    spread: float = 0.75
    repeat: float = 0.6
    overhead: int = 1


# The rules are as unsure of a name at its hundredth mention as at its first, which would favour datelines.
FOR_RULES = Strategy(repeat=0.5, overhead=4)


def best_first(edges: Array, words: Array, doubt: Array, totals: Array, strategy: Strategy) -> Iterator[int]:
    """Sentences in the order in which to label them.

    Parameters
    ----------
    edges : ndarray
        The first token of each sentence, then the number of tokens.
    words, doubt : ndarray
        Each token's bucket and doubt.
    totals : ndarray
        Each bucket's doubt over the whole input.
    """
    matrix, weights, costs = _problem(edges, words, doubt, totals, strategy)
    waiting = list(zip((-(matrix @ weights) / costs).tolist(), range(len(costs))))
    heapq.heapify(waiting)
    # Worth only ever falls, so a sentence that still leads when it is valued anew is the best.
    while waiting:
        sentence = heapq.heappop(waiting)[1]
        row = slice(*matrix.indptr[sentence : sentence + 2])
        own, doubts = matrix.indices[row], matrix.data[row]
        entry = (-float(doubts @ weights[own]) / costs[sentence], sentence)
        if waiting and entry > waiting[0]:
            heapq.heappush(waiting, entry)
        else:
            weights[own[doubts > _SETTLED]] *= strategy.repeat
            yield sentence


def worth_alone(edges: Array, words: Array, doubt: Array, totals: Array, strategy: Strategy) -> Array:
    """Each sentence's worth per token before any is chosen. The parameters are those of ``best_first``."""
    matrix, weights, costs = _problem(edges, words, doubt, totals, strategy)
    return matrix @ weights / costs


def _problem(
    edges: Array, words: Array, doubt: Array, totals: Array, strategy: Strategy
) -> tuple[csr_array, Array, Array]:
    """The doubt by sentence and word, the words' weights, and the sentences' costs."""
    buckets, columns = np.unique(words, return_inverse=True)
    matrix = csr_array((doubt.astype(float), columns, edges.copy()), (len(edges) - 1, len(buckets)))
    matrix.sum_duplicates()
    np.minimum(matrix.data, 1, out=matrix.data)
    return matrix, (1 + totals[buckets]) ** strategy.spread, np.diff(edges) + strategy.overhead
