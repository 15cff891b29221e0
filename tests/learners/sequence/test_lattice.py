"""The lattice against a list of every legal path."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from nerc.corpus.tags import decode
from nerc.learners.sequence.lattice import TRANSITIONS, Posterior, best_path, count_transition

TYPES = 2


def legal(before, after):
    if before and (before - 1) % 4 < 2:  # B or I: the same entity goes on
        return after > 0 and (after - 1) // 4 == (before - 1) // 4 and (after - 1) % 4 in (1, 2)
    return not after or (after - 1) % 4 in (0, 3)


def every_path(scores, steps):
    """Each legal path, how often it uses each transition score, and its total."""
    for path in product(range(1 + 4 * TYPES), repeat=len(scores)):
        pairs = list(zip((0, *path), (*path, 0)))
        if all(legal(*pair) for pair in pairs):
            uses = np.zeros(steps.shape)
            for pair in pairs:
                count_transition(uses, *pair, 1.0)
            yield path, uses, (uses * steps).sum() + sum(scores[i, t - 1] for i, t in enumerate(path) if t)


@pytest.fixture(params=[(1, 0), (2, 1), (3, 2), (4, 3), (4, 4)])
def problem(request):
    length, seed = request.param
    random = np.random.default_rng(seed)
    scores = random.normal(0, 2, (length, 4 * TYPES)).astype(np.float32)
    return scores, random.normal(0, 1, (TRANSITIONS, 4 * TYPES)).astype(np.float32)


def test_viterbi_finds_the_best_path(problem):
    scores, steps = problem
    path, back = np.empty(len(scores), np.int32), np.empty((len(scores), 1 + 4 * TYPES), np.int32)
    best_path(scores.copy(), 0, len(scores), steps, back, path)
    assert tuple(path) == max(every_path(scores, steps), key=lambda row: row[2])[0]


def test_the_posterior_sums_over_all_paths(problem):
    scores, steps = problem
    paths, uses, totals = zip(*every_path(scores, steps))
    chances = np.exp(totals) / np.exp(totals).sum()
    tags, spans = np.zeros((len(scores), 1 + 4 * TYPES)), Counter()
    for path, chance in zip(paths, chances):
        tags[np.arange(len(path)), path] += chance
        for span in zip(*decode(np.array(path))):
            spans[span] += chance

    posterior = Posterior(scores, steps, np.array([0, len(scores)]))
    assert posterior.tags() == pytest.approx(tags, abs=1e-5)
    assert posterior.transitions() == pytest.approx(np.tensordot(chances, uses, 1), abs=1e-5)
    found = {(first, last + 1, kind): chance for first, last, kind, chance in zip(*posterior.spans(0.02))}
    assert found == pytest.approx(
        {span: chance for span, chance in spans.items() if chance >= 0.02}, abs=1e-5
    )


def test_extreme_scores_along_a_long_run_stay_finite():
    scores = np.random.default_rng(0).normal(0, 200, (5000, 4 * TYPES)).astype(np.float32)
    tags = Posterior(scores, np.zeros((TRANSITIONS, 4 * TYPES), np.float32), np.array([0, 5000])).tags()
    assert tags.sum(axis=1) == pytest.approx(1)
