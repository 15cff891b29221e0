"""The sequence learners, as scikit-learn estimators over ``Features``.

Each first rehearses without a slice of the corpus, then goes on with all of it. The rehearsed model's
output on that slice is honest, so the judge learns from it, at the price of no second training run.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator

from nerc.arrays import Array
from nerc.corpus.tags import encode
from nerc.features.features import Features
from nerc.learners.sequence.descent import NetworkTrainer, Recipe
from nerc.learners.sequence.hinge import HingeTrainer
from nerc.learners.sequence.judge import Judge
from nerc.learners.sequence.rows import padded
from nerc.learners.sequence.sieve import Sieve
from nerc.learners.sequence.tagger import Mixture, SequenceTagger, candidates

HELD_OUT_SHARE = 0.15
HELD_OUT_TOKENS = 40_000


class Lesson:
    """A training corpus as gold tags, with a slice held out of the rehearsal.

    The slice is made of stretches of running text, so that it shares few names with the rest.
    """

    def __init__(self, features: Features) -> None:
        corpus = features.corpus
        self.features, self.labels = features, corpus.labels
        self.gold = encode(corpus, corpus.spans, self.labels)
        self.sentences = np.arange(len(corpus.sentence_edges) - 1)
        starts = corpus.document_edges[: len(corpus) - features.taught + 1]
        period = max(starts[-1] / 6, 1)
        share = min(HELD_OUT_SHARE, HELD_OUT_TOKENS / period / 6)
        held = starts[:-1] % period >= period * (1 - share)
        self.held_out = np.flatnonzero(held)
        self.rehearsed = np.setdiff1d(self.sentences, features.sentences[corpus.token_rows(self.held_out)])

    def sieve(self) -> Sieve | None:
        """Beside an encoder a sieve would save no time, and know too little."""
        return None if self.features.states is not None else Sieve.fit(self.features, self.gold > 0)

    def tagger(
        self, sieve: Sieve | None, rehearsal: Mixture, final: Mixture, strongest: pa.Table | None = None
    ) -> SequenceTagger:
        features = self.features.take(self.held_out)
        gold = self.gold[self.features.corpus.token_rows(self.held_out)]
        judge = Judge.fit(features, candidates(None, rehearsal, features), gold)
        return SequenceTagger(self.labels, sieve, final, judge, strongest)


def _passes(chosen: int | None, gold: Array, at_scale: float, most: int) -> tuple[int, int]:
    """The passes of the rehearsal and of the rest. A smaller corpus needs more of them."""
    total = chosen or int(np.clip(at_scale * (250_000 / max(len(gold), 1)) ** 0.25, at_scale * 0.7, most))
    return total * 2 // 5 or 1, total - total * 2 // 5


def _has_vectors(features: Features) -> bool:
    return "vector_cluster" in features.words.column_names


class StructuredSVM(BaseEstimator):
    """A linear model of whole tag sequences, trained on the hinge loss with feature dropout.

    Parameters
    ----------
    passes : int or None
        Passes over the corpus; by default, more for smaller ones.
    margin : float
        By how many unit steps the right tag must beat each wrong one. Larger means smoother weights.
    dropout : float
        The share of a token's features hidden at each visit.
    """

    def __init__(
        self, *, passes: int | None = None, margin: float = 50.0, dropout: float = 0.3, random_state: int = 0
    ) -> None:
        self.passes = passes
        self.margin = margin
        self.dropout = dropout
        self.random_state = random_state

    def fit(self, features: Features) -> Self:
        lesson = Lesson(features)
        trainer = HingeTrainer(
            features, lesson.gold, 4 * len(lesson.labels), True, self.margin, self.dropout, self.random_state
        )
        before, after = _passes(self.passes, lesson.gold, 15, 40)
        trainer.run(lesson.rehearsed, before)
        self.rehearsal_ = [(trainer.scorer(2.0), 1.0)]
        trainer.restart_average()
        trainer.run(lesson.sentences, after)
        self.predictor_ = lesson.tagger(
            lesson.sieve(), self.rehearsal_, [(trainer.scorer(2.0), 1.0)], trainer.strongest(lesson.labels)
        )
        return self


class WindowNetwork(BaseEstimator):
    """A network over a window of five tokens, trained on the CRF loss.

    Parameters
    ----------
    passes : int or None
        Passes over the corpus; by default, more for smaller ones.
    width, hidden : int or None
        The sizes of a token's embedding and of the hidden layer, rounded up to multiples of 16.
    """

    def __init__(
        self, *, passes: int | None = None, width: int | None = None, hidden: int = 128, random_state: int = 0
    ) -> None:
        self.passes = passes
        self.width = width
        self.hidden = hidden
        self.random_state = random_state

    def fit(self, features: Features) -> Self:
        lesson = Lesson(features)
        # Beside the user's vectors, the network's own embeddings learn slowly and are hidden more often.
        width, rate, hiding, passes = (96, 0.04, 0.4, 16) if _has_vectors(features) else (64, 0.1, 0.2, 10)
        recipe = Recipe(padded(self.width or width), padded(self.hidden), rate, hiding)
        trainer = NetworkTrainer(features, lesson.gold, len(lesson.labels), recipe, self.random_state)
        before, after = _passes(self.passes, lesson.gold, passes, 40)
        trainer.run(lesson.rehearsed, before, (1, 0.4))
        self.rehearsal_ = [(trainer.scorer(), 1.0)]
        trainer.run(lesson.sentences, after, (0.8, 0))
        self.predictor_ = lesson.tagger(lesson.sieve(), self.rehearsal_, [(trainer.scorer(), 1.0)])
        return self


class Ensemble(BaseEstimator):
    """The SVM's and the network's scores, added before decoding.

    Parameters
    ----------
    members : sequence of (name, learner)
        The SVM, then one or more networks. A member that is already fitted must have been fitted on the
        same features, and is used as it is.
    """

    def __init__(self, *, members: Sequence[tuple[str, StructuredSVM | WindowNetwork]] = ()) -> None:
        self.members = members

    def fit(self, features: Features) -> Self:
        fitted = [
            member if hasattr(member, "predictor_") else member.fit(features) for _, member in self.members
        ]
        first = 0.35 if _has_vectors(features) else 0.5  # the SVM sees only the vectors' clusters
        shares = [first, *[(1 - first) / (len(fitted) - 1)] * (len(fitted) - 1)]
        self.predictor_ = Lesson(features).tagger(
            fitted[0].predictor_.sieve,
            [(member.rehearsal_[0][0], share) for member, share in zip(fitted, shares)],
            [(member.predictor_.mixture[0][0], share) for member, share in zip(fitted, shares)],
            fitted[0].predictor_.strongest,
        )
        return self
