"""The general phrase classifier behind ``tree`` and the ``sklearn-*`` models."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, strings, to_arrow
from nerc.corpus import Corpus
from nerc.features.features import Features
from nerc.learners.phrases.candidates import Finder
from nerc.learners.phrases.classifiers import WithClassifier, fitted, probabilities
from nerc.learners.phrases.evidence import Evidence
from nerc.learners.phrases.phrases import Phrases, candidate_recall, gold_classes, without_overlaps
from nerc.learners.phrases.readable import explain
from nerc.storage import storable

logger = logging.getLogger(__name__)


def best_spans(
    corpus: Corpus, phrases: Phrases, chances: Array, accepted: Array, labels: list[str]
) -> pa.Table:
    """The accepted phrases under their likeliest types, without overlaps. Column 0 is for no entity."""
    phrases, chances = phrases[accepted], chances[accepted, 1:]
    keep = without_overlaps(phrases, chances.sum(axis=1))
    label = strings(labels).take(to_arrow(chances[keep].argmax(axis=1)))
    return corpus.spans_at(
        phrases.first[keep], phrases.stop[keep], label, chances[keep].max(axis=1).clip(0, 1)
    )


@storable
@dataclass(frozen=True)
class PhraseTagger:
    """A trained ``PhraseLearner``."""

    finder: Finder
    evidence: Evidence
    classifier: Any
    threshold: float
    candidate_recall: float

    def predict(self, features: Features) -> pa.Table:
        labels = self.evidence.labels
        phrases, boundary = self.finder.find(features)
        chances = np.zeros((0, 1 + len(labels)))
        if len(phrases):
            rows = self.evidence.transform(features, phrases, boundary)
            chances = probabilities(self.classifier, rows, 1 + len(labels))
        return best_spans(
            features.corpus, phrases, chances, chances[:, 1:].max(axis=1) > self.threshold, labels
        )

    def readable(self) -> str:
        """The tree as rules; empty for a classifier that is no tree."""
        return explain(self.classifier, self.evidence.names(), self.evidence.labels, self.threshold)


class PhraseLearner(WithClassifier):
    """Classify candidate phrases as one of the corpus's types, or as no entity.

    Parameters
    ----------
    classifier : estimator or str
        Any scikit-learn classifier, or its name.
    words : int
        How many of the most frequent words get a column of their own in each position.
    boundaries : bool or None
        Whether a learned boundary tagger adds candidates. None decides by the recall of the others.
    threshold : float
        The probability above which a phrase is an entity. F1 peaks below one half.
    """

    def __init__(
        self,
        *,
        classifier: Any = None,
        words: int = 0,
        boundaries: bool | None = None,
        threshold: float = 0.35,
        random_state: int = 0,
    ):
        self.classifier = classifier
        self.words = words
        self.boundaries = boundaries
        self.threshold = threshold
        self.random_state = random_state

    def fit(self, features: Features) -> "PhraseLearner":
        finder, phrases, boundary = Finder.fit(features, self.boundaries, self.random_state)
        recall = candidate_recall(features.corpus, phrases)
        logger.info("%d candidate phrases hold %.1f%% of the training entities", len(phrases), 100 * recall)
        evidence, rows = Evidence.fit(features, phrases, boundary, self.words)
        classifier = fitted(self.classifier, rows, gold_classes(features.corpus, phrases), self.random_state)
        self.predictor_ = PhraseTagger(finder, evidence, classifier, self.threshold, recall)
        return self
