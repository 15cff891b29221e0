"""The linear learner for one plain tag per token, such as a part of speech."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from nerc.arrays import Array
from nerc.features.features import Features
from nerc.learners.sequence.hinge import HingeTrainer
from nerc.learners.sequence.linear import TokenTagger


class TokenClassifier(BaseEstimator):
    """A multiclass linear SVM over the sequence tagger's features, with ``StructuredSVM``'s parameters."""

    def __init__(
        self, *, passes: int = 5, margin: float = 15.0, dropout: float = 0.2, random_state: int = 0
    ) -> None:
        self.passes = passes
        self.margin = margin
        self.dropout = dropout
        self.random_state = random_state

    def fit(self, features: Features, codes: Array, names: Sequence[str]) -> Self:
        """Learn each token's code, which is its tag's place in ``names``."""
        width = max(len(names) - 1, 1)
        trainer = HingeTrainer(features, codes, width, False, self.margin, self.dropout, self.random_state)
        trainer.run(np.arange(len(features.corpus.sentence_edges) - 1), self.passes)
        self.predictor_ = TokenTagger(list(names), trainer.scorer(1.0))
        return self
