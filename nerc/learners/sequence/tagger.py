"""A trained sequence tagger: the sieve, scorers, the lattice, and the judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from nerc.arrays import Array, strings, to_arrow
from nerc.features.features import Features
from nerc.learners.sequence.judge import Candidates, Judge
from nerc.learners.sequence.lattice import Posterior, runs
from nerc.learners.sequence.sieve import Sieve
from nerc.storage import storable

CANDIDATE_FLOOR = 0.03
_SLAB = 32768  # tokens decoded at a time, which bounds the memory that a large input takes


class Scorer(Protocol):
    @property
    def steps(self) -> Array: ...

    def score(self, features: Features, tokens: Array) -> Array: ...


Mixture = Sequence[tuple[Scorer, float]]


def posterior(mixture: Mixture, features: Features, tokens: Array) -> Posterior:
    """The weighted scorers' tag distribution over these tokens, given that all others are O."""
    scores = sum(scorer.score(features, tokens) * np.float32(share) for scorer, share in mixture)
    steps = sum(scorer.steps * np.float32(share) for scorer, share in mixture)
    return Posterior(np.asarray(scores), np.asarray(steps), runs(tokens, features.sentences))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def candidates(sieve: Sieve | None, mixture: Mixture, features: Features) -> Candidates:
    tokens = sieve(features) if sieve else np.arange(len(features.sentences))
    edges = runs(tokens, features.sentences)
    cuts = [0, *edges[edges.searchsorted(range(_SLAB, len(tokens), _SLAB))], len(tokens)]
    found = []
    for start, stop in zip(cuts, cuts[1:]):
        slab = tokens[start:stop]
        first, last, types, chances = posterior(mixture, features, slab).spans(CANDIDATE_FLOOR)
        found.append((slab[first], slab[last] + 1, types, chances))
    return Candidates(*map(np.concatenate, zip(*found)))


@storable
@dataclass(frozen=True, eq=False)
class SequenceTagger:
    """The predictor of ``svm``, ``mlp`` and ``ensemble``.

    Attributes
    ----------
    mixture : list of (scorer, weight)
    strongest : pyarrow.Table or None
        The linear scorer's strongest features: ``label``, ``feature`` and ``weight``.
    """

    labels: list[str]
    sieve: Sieve | None
    mixture: Mixture
    judge: Judge
    strongest: pa.Table | None = None
    calibrated = True  # by the judge

    def predict(self, features: Features) -> pa.Table:
        # The products are too small to gain from threads, and their last bits would depend on how many.
        with _thread_pools().limit(limits=1, user_api="blas"):
            found = candidates(self.sieve, self.mixture, features)
            chosen, chances = self.judge.choose(features, found)
        labels = strings(self.labels).take(to_arrow(found.types[chosen]))
        return features.corpus.spans_at(found.first[chosen], found.stop[chosen], labels, chances)

    def token_probabilities(self, features: Features) -> Array:
        """The first stage's probability of each BIOES tag, of shape (n_tokens, 1 + 4 * n_types)."""
        return posterior(self.mixture, features, np.arange(len(features.sentences))).tags().astype(np.float32)
