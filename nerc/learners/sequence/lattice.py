"""Paths through BIOES tags, in time linear in the number of entity types.

A token's scores are relative to O, so tag k of ``nerc.corpus.tags`` has column k - 1. Only legal
transitions exist, and a step from one entity straight into the next scores as leaving plus entering, so no
step looks at all pairs of types. A run of tokens is decoded as if O stood on both sides of it.
"""

import numpy as np

from nerc.arrays import Array
from nerc.kernels import kernel

# Rows of the transition scores. The column is the entity tag stepped into, or for TO_O and LEAVE, out of.
FROM_O, TO_O, LEAVE, ENTER, FROM_B, FROM_I = range(6)
TRANSITIONS = 6
B, I, E, S = range(4)  # noqa: E741
_SCORE_LIMIT = 60.0  # keeps exp() within float32


@kernel()
def runs(tokens: Array, sentences: Array) -> Array:
    """Where each run of adjacent tokens of one sentence starts in ``tokens``, then its length."""
    edges, count = np.empty(len(tokens) + 1, np.int64), 0
    for i in range(len(tokens)):
        if i == 0 or tokens[i] != tokens[i - 1] + 1 or sentences[tokens[i]] != sentences[tokens[i - 1]]:
            edges[count] = i
            count += 1
    edges[count] = len(tokens)
    return edges[: count + 1]


@kernel(inline="always")
def count_transition(counts: Array, before: int, after: int, amount: float) -> None:
    """Add to the transition scores that a step between two tags uses."""
    if before == 0:
        if after:
            counts[FROM_O, after - 1] += amount
    elif after == 0:
        counts[TO_O, before - 1] += amount
    elif (before - 1) & 3 >= E:
        counts[LEAVE, before - 1] += amount
        counts[ENTER, after - 1] += amount
    else:
        counts[FROM_B + ((before - 1) & 3), after - 1] += amount


@kernel(inline="always")
def _best_exit(scores: Array, i: int, steps: Array, row: int, best: float) -> tuple[float, int]:
    """The best score and tag with which an entity ends at token i, if it beats ``best``; else tag 0."""
    tag = 0
    for k in range(E, steps.shape[1], 4):
        for column in (k, k + 1):
            if scores[i, column] + steps[row, column] > best:
                best, tag = scores[i, column] + steps[row, column], column + 1
    return best, tag


@kernel(fastmath=True)
def best_path(scores: Array, start: int, stop: int, steps: Array, back: Array, path: Array) -> None:
    """Viterbi over one run, into ``path[start:stop]``. It overwrites ``scores``; ``back`` is scratch."""
    never, outside = np.float32(-1e30), np.float32(0)
    for k in range(0, steps.shape[1], 4):
        scores[start, k + B] += steps[FROM_O, k + B]
        scores[start, k + S] += steps[FROM_O, k + S]
        scores[start, k + I] = scores[start, k + E] = never
    for i in range(start + 1, stop):
        left, left_tag = _best_exit(scores, i - 1, steps, LEAVE, never)
        for k in range(0, steps.shape[1], 4):
            for column in (k + B, k + S):
                fresh, adjacent = outside + steps[FROM_O, column], left + steps[ENTER, column]
                scores[i, column] += max(fresh, adjacent)
                back[i, column + 1] = left_tag if adjacent > fresh else 0
            for column in (k + I, k + E):
                second = scores[i - 1, k + B] + steps[FROM_B, column]
                later = scores[i - 1, k + I] + steps[FROM_I, column]
                scores[i, column] += max(second, later)
                back[i, column + 1] = k + 1 + (later > second)
        outside, back[i, 0] = _best_exit(scores, i - 1, steps, TO_O, outside)
    path[stop - 1] = _best_exit(scores, stop - 1, steps, TO_O, outside)[1]
    for i in range(stop - 1, start, -1):
        path[i - 1] = back[i, path[i]]


class Posterior:
    """The probabilities of tags and spans under a linear-chain CRF.

    Parameters
    ----------
    scores : ndarray of shape (n_tokens, at least 4 * n_types)
    steps : ndarray of shape (TRANSITIONS, 4 * n_types)
    edges : ndarray
        The result of ``runs``.
    """

    def __init__(self, scores: Array, steps: Array, edges: Array) -> None:
        self.weights = np.exp(np.clip(scores, -_SCORE_LIMIT, _SCORE_LIMIT))
        self.steps, self.edges = np.exp(steps.astype(np.float64)), edges
        self.forward, self.backward, self.scales = _forward_backward(self.weights, self.steps, edges)

    def tags(self) -> Array:
        """The probability of each tag at each token, O first."""
        return self.forward * self.backward

    def transitions(self) -> Array:
        """How often each transition score is expected to be used."""
        return _expected_steps(self.weights, self.steps, self.edges, self.forward, self.backward, self.scales)

    def spans(self, floor: float) -> tuple[Array, Array, Array, Array]:
        """The first row, last row, type and probability of every span at least this likely."""
        return _likely_spans(
            self.weights, self.steps, self.edges, self.forward, self.backward, self.scales, floor
        )


@kernel(inline="always")
def _exits(forward: Array, i: int, steps: Array, row: int) -> float:
    total = 0.0
    for k in range(E, steps.shape[1], 4):
        total += forward[i, k + 1] * steps[row, k] + forward[i, k + 2] * steps[row, k + 1]
    return total


@kernel(inline="always")
def _entries(weights: Array, backward: Array, i: int, steps: Array, row: int) -> float:
    total = 0.0
    for k in range(0, steps.shape[1], 4):
        for column in (k + B, k + S):
            total += steps[row, column] * weights[i, column] * backward[i, column + 1]
    return total


@kernel(fastmath=True)
def _forward_backward(weights: Array, steps: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Forward rows sum to 1, by way of ``scales``; a forward row times its backward row sums to 1."""
    width = steps.shape[1]
    forward, backward = np.zeros((len(weights), width + 1)), np.zeros((len(weights), width + 1))
    scales = np.empty(len(weights))
    for run in range(len(edges) - 1):
        start, stop = edges[run], edges[run + 1]
        for i in range(start, stop):
            outside, left, total = 1.0, 0.0, 1.0
            if i > start:
                outside, left = forward[i - 1, 0], _exits(forward, i - 1, steps, LEAVE)
                total = outside + _exits(forward, i - 1, steps, TO_O)
            forward[i, 0] = total
            for k in range(0, width, 4):
                begun, inside = (forward[i - 1, k + 1], forward[i - 1, k + 2]) if i > start else (0.0, 0.0)
                for c in (k + B, k + S):
                    forward[i, c + 1] = weights[i, c] * (outside * steps[FROM_O, c] + left * steps[ENTER, c])
                for c in (k + I, k + E):
                    forward[i, c + 1] = weights[i, c] * (begun * steps[FROM_B, c] + inside * steps[FROM_I, c])
                total += forward[i, k + 1] + forward[i, k + 2] + forward[i, k + 3] + forward[i, k + 4]
            scales[i] = scale = 1 / total
            for c in range(width + 1):
                forward[i, c] *= scale
        for i in range(stop - 1, start - 1, -1):
            if i == stop - 1:
                outside, entering = 1 / (forward[i, 0] + _exits(forward, i, steps, TO_O)), 0.0
                backward[i, 0] = outside
            else:
                scale = scales[i + 1]
                outside = backward[i + 1, 0] * scale
                entering = _entries(weights, backward, i + 1, steps, ENTER) * scale
                backward[i, 0] = outside + _entries(weights, backward, i + 1, steps, FROM_O) * scale
                for k in range(0, width, 4):
                    going = weights[i + 1, k + I] * backward[i + 1, k + I + 1] * scale
                    ending = weights[i + 1, k + E] * backward[i + 1, k + E + 1] * scale
                    backward[i, k + B + 1] = steps[FROM_B, k + I] * going + steps[FROM_B, k + E] * ending
                    backward[i, k + I + 1] = steps[FROM_I, k + I] * going + steps[FROM_I, k + E] * ending
            for k in range(E, width, 4):
                for c in (k, k + 1):
                    backward[i, c + 1] = steps[TO_O, c] * outside + steps[LEAVE, c] * entering
    return forward, backward, scales


@kernel(fastmath=True)
def _expected_steps(
    weights: Array, steps: Array, edges: Array, forward: Array, backward: Array, scales: Array
) -> Array:
    counts = np.zeros(steps.shape)
    for run in range(len(edges) - 1):
        start, stop = edges[run], edges[run + 1]
        for i in range(start, stop):
            outside = forward[i - 1, 0] if i > start else 1.0
            after = backward[i + 1, 0] * scales[i + 1] if i + 1 < stop else backward[i, 0]
            for c in range(steps.shape[1]):
                k, here = c & ~3, forward[i, c + 1] * backward[i, c + 1]
                onward = weights[i, c] * backward[i, c + 1] * scales[i]
                if c - k == B or c - k == S:
                    fresh = outside * steps[FROM_O, c] * onward
                    counts[FROM_O, c] += fresh
                    counts[ENTER, c] += here - fresh
                elif i > start:
                    second = forward[i - 1, k + 1] * steps[FROM_B, c] * onward
                    counts[FROM_B, c] += second
                    counts[FROM_I, c] += here - second
                if c - k >= E:
                    closed = forward[i, c + 1] * steps[TO_O, c] * after
                    counts[TO_O, c] += closed
                    counts[LEAVE, c] += here - closed
    return counts


@kernel(fastmath=True)
def _likely_spans(
    weights: Array, steps: Array, edges: Array, forward: Array, backward: Array, scales: Array, floor: float
) -> tuple[Array, Array, Array, Array]:
    # Spans that start at one token exclude each other, so at most 1 / floor of them qualify.
    room = len(weights) * int(1 / floor + 1)
    first, last, types = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    chances, count = np.empty(room), 0
    for run in range(len(edges) - 1):
        for i in range(edges[run], edges[run + 1]):
            for k in range(0, steps.shape[1], 4):
                j, row = i, FROM_B
                chance, prefix = forward[i, k + S + 1] * backward[i, k + S + 1], forward[i, k + B + 1]
                unfinished = prefix * backward[i, k + B + 1]
                while True:
                    if chance >= floor:
                        first[count], last[count], types[count], chances[count] = i, j, k // 4, chance
                        count += 1
                    if unfinished < floor:
                        break
                    j += 1
                    chance = (
                        prefix * scales[j] * steps[row, k + E] * weights[j, k + E] * backward[j, k + E + 1]
                    )
                    prefix *= scales[j] * steps[row, k + I] * weights[j, k + I]
                    unfinished, row = prefix * backward[j, k + I + 1], FROM_I
    return first[:count], last[:count], types[:count], chances[:count]
