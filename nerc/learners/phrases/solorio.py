"""The classifiers of Solorio, "Improvement of Named Entity Tagging by Machine Learning" (2004)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, run_edges, strings, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.learners.phrases.classifiers import WithClassifier, fitted, probabilities
from nerc.learners.phrases.phrases import Phrases, gold_classes, gold_phrases, token_classes
from nerc.learners.phrases.windows import Window, units_around
from nerc.linguistics.linguist import Linguist
from nerc.storage import storable

_OUTSIDE, _BEGIN, _INSIDE = range(3)


@storable
@dataclass(frozen=True)
class Stage:
    """A classifier of units, with the window that it reads."""

    window: Window
    classifier: Any

    def probabilities(self, features: Features, units: Phrases, n_classes: int) -> Array:
        return probabilities(self.classifier, self.window.transform(features, units), n_classes)


@storable
@dataclass(frozen=True)
class SolorioTagger:
    """A trained ``SolorioLearner``. Without a ``delimiter``, the first base tagger's spans are the units."""

    labels: list[str]
    linguist: Linguist
    typer: Stage
    delimiter: Stage | None

    def predict(self, features: Features) -> pa.Table:
        features = self.linguist.annotate(features)
        corpus, width = features.corpus, 1 + len(self.labels)
        if self.delimiter is None:
            units = _given_units(features)
            chances = self.typer.probabilities(features, units, width)
            spans, classes, scores = _merged(corpus, units, chances, _given_spans(features))
        else:
            marks = self.delimiter.probabilities(features, _words(corpus), 3)
            spans = _delimited(corpus, marks.argmax(axis=1))
            units = units_around(corpus, spans)
            chances = self.typer.probabilities(features, units, width)[
                np.searchsorted(units.first, spans.first)
            ]
            classes, scores = chances.argmax(axis=1), chances.max(axis=1) * (1 - marks[spans.first, _OUTSIDE])
        found = classes > 0
        label = strings(self.labels).take(to_arrow(classes[found] - 1))
        return corpus.spans_at(spans.first[found], spans.stop[found], label, scores[found].clip(0, 1))


class SolorioLearner(WithClassifier):
    """Correct a black-box tagger: classify each of its spans, and each other word, from a window.

    Parameters
    ----------
    classifier : estimator or str
        Any scikit-learn classifier; the paper's is ``PairwiseSVM``.
    nee, features : bool
        Whether to read the base taggers' output, and POS, lemma and capitalisation.
    window : int
        How many units to read on each side.
    tagset : {"reduced", "full"}
        The paper's Table 1, or the part-of-speech tags as they come.
    delimit : bool
        Find the spans too, which the paper leaves as future work: a first classifier marks each word as
        the beginning, the inside or the outside of an entity, and the second types what it finds.
    pos : {"best", "coarse"}
        Where parts of speech come from; see ``Linguist.fit``.
    """

    def __init__(
        self,
        *,
        classifier: Any = None,
        nee: bool = True,
        features: bool = True,
        window: int = 2,
        tagset: str = "reduced",
        delimit: bool = False,
        pos: str = "best",
        lang: str | None = None,
        random_state: int = 0,
    ):
        self.classifier = classifier
        self.nee = nee
        self.features = features
        self.window = window
        self.tagset = tagset
        self.delimit = delimit
        self.pos = pos
        self.lang = lang
        self.random_state = random_state

    def fit(self, features: Features) -> "SolorioLearner":
        if self.tagset not in ("reduced", "full") or self.window not in range(11):
            raise UserError(
                "The option tagset must be reduced or full, and window 0 to 10, "
                f"not {self.tagset!r} and {self.window!r}."
            )
        if not (self.features or self.nee and features.bases):
            raise UserError("This model reads nothing but a base tagger's output, so it needs a --base.")
        linguist = Linguist.fit(features, self.lang or "und", self.pos, self.random_state)
        features = linguist.annotate(features)
        corpus, delimiter = features.corpus, None
        if self.delimit:
            gold = gold_phrases(corpus)[0]
            marks = np.where(token_classes(corpus) > 0, _INSIDE, _OUTSIDE)
            marks[gold.first] = _BEGIN
            delimiter = self._stage(features, _words(corpus), marks, edges=True)
            units = units_around(corpus, gold)
            classes = gold_classes(corpus, units)
            typer = self._stage(features, units, classes, wanted=classes > 0)
        else:
            units = _given_units(features)
            # A span that the base cut a little wrong still shows what its type should be.
            classes = token_classes(corpus)
            typer = self._stage(
                features,
                units,
                np.where(classes[units.stop - 1], classes[units.stop - 1], classes[units.first]),
            )
        self.predictor_ = SolorioTagger(corpus.labels, linguist, typer, delimiter)
        return self

    def _stage(
        self,
        features: Features,
        units: Phrases,
        classes: Array,
        wanted: Array | slice = np.s_[:],
        edges: bool = False,
    ) -> Stage:
        pos = "reduced_tag" if self.tagset == "reduced" else "tag"
        window = Window(self.lang or "und", self.window, self.nee, self.features, pos, edges, [])
        window = window.fitted(features, units)
        rows = window.transform(features, units)
        return Stage(window, fitted(self.classifier, rows[wanted], classes[wanted], self.random_state))


def _words(corpus: Corpus) -> Phrases:
    return Phrases(np.arange(len(corpus.tokens)), np.arange(len(corpus.tokens)) + 1)


def _given_spans(features: Features) -> Phrases:
    return (
        Phrases.of_base(features.corpus, features.bases[0]) if features.bases else _words(features.corpus)[:0]
    )


def _given_units(features: Features) -> Phrases:
    return units_around(features.corpus, _given_spans(features))


def _merged(corpus: Corpus, units: Phrases, chances: Array, given: Phrases) -> tuple[Phrases, Array, Array]:
    """Neighbours of one class as one span, with its class and mean score. Two of the base's stay apart."""
    classes, own = chances.argmax(axis=1), units.values_from(given, np.ones(len(given))) > 0
    sentence = to_numpy(corpus.tokens["sentence"])[units.first]
    apart = (np.diff(classes) != 0) | (np.diff(sentence) != 0) | own[1:] & own[:-1]
    edges = run_edges(np.append(0, np.cumsum(apart))[: len(units)])
    scores = np.diff(np.append(0, np.cumsum(chances.max(axis=1)))[edges]) / np.diff(edges)
    return Phrases(units.first[edges[:-1]], units.stop[edges[1:] - 1]), classes[edges[:-1]], scores


def _delimited(corpus: Corpus, marks: Array) -> Phrases:
    """The spans in a sequence of marks. An inside that follows nothing begins a span."""
    runs, begins = Phrases.runs(corpus, marks != _OUTSIDE), np.flatnonzero(marks == _BEGIN)
    return Phrases(np.union1d(runs.first, begins), np.union1d(runs.stop, np.setdiff1d(begins, runs.first)))
