"""The recognisers of Petasis et al., "Symbolic and Neural Learning for Named-Entity Recognition"."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.learners.estimators.symbolic import SymbolicClassifier
from nerc.learners.phrases.classifiers import WithClassifier, fitted, probabilities
from nerc.learners.phrases.learner import best_spans
from nerc.learners.phrases.lexicon import Lexicon
from nerc.learners.phrases.memory import blocks_of
from nerc.learners.phrases.phrases import Phrases, candidate_recall, gold_classes
from nerc.learners.phrases.readable import NO_ENTITY, explain
from nerc.learners.phrases.vectors import SummedVector, SymbolicVector
from nerc.linguistics.linguist import Linguist
from nerc.linguistics.nouns import noun_phrases
from nerc.rules import Rules
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class PetasisTagger:
    """A trained ``PetasisLearner``.

    Attributes
    ----------
    rules : Rules or None
        For their gazetteers, where the front end does not run them.
    stages : list of classifiers
        One for all classes; or one for entity or not, and one for the type.
    """

    linguist: Linguist
    rules: Rules | None
    lexicon: Lexicon
    vector: SymbolicVector | SummedVector
    stages: list[Any]
    candidate_recall: float

    def decide(self, features: Features) -> tuple[Phrases, Array, Array]:
        """The noun phrases, the probability of each type for each, and whether each is an entity.

        Column 0 of the probabilities is no entity.
        """
        features = _annotated(features, self.linguist, self.rules)
        phrases, width = noun_phrases(features), 1 + len(self.lexicon.labels)
        rows = self.vector.transform(features.corpus, phrases, self.lexicon.look_up(features, phrases))
        if len(self.stages) == 1:
            chances = probabilities(self.stages[0], rows, width)
            return phrases, chances, chances.argmax(axis=1) > 0
        # A floor keeps the second stage's opinion visible where the first is sure that there is no entity.
        entity = probabilities(self.stages[0], rows, 2)[:, 1].clip(1e-9)
        chances = probabilities(self.stages[1], rows, width) * entity[:, None]
        chances[:, 0] = 1 - entity
        return phrases, chances, entity > 0.5

    def predict(self, features: Features) -> pa.Table:
        return best_spans(features.corpus, *self.decide(features), self.lexicon.labels)

    def readable(self) -> str:
        """The rules with their support and accuracy; empty for a classifier that has none."""
        if len(self.stages) == 1:
            return self._rules(self.stages[0], self.lexicon.labels)
        texts = self._rules(self.stages[0], ["entity"]), self._rules(self.stages[1], self.lexicon.labels)
        return "\n\n".join(f"Stage {n + 1}\n{text}" for n, text in enumerate(texts) if text)

    def _rules(self, classifier: Any, labels: list[str]) -> str:
        if isinstance(classifier, SymbolicClassifier) and isinstance(self.vector, SymbolicVector):
            classes = [[NO_ENTITY, *labels][code] for code in classifier.classes_]
            return classifier.readable(self.vector.names(), self.vector.values(), classes)
        return explain(classifier, self.vector.names(), labels, 0.5)


class PetasisLearner(WithClassifier):
    """Classify noun phrases by the parts of speech and gazetteer tags in and around them.

    Parameters
    ----------
    classifier : estimator or str
        C4.5 and CN2 get the 28 symbols. Any other classifier gets the summed vector.
    stages : {1, 2}
        With 2, one classifier says whether a phrase is an entity, and another gives its type.
    padding : {"missing", "symbol"}
        What an absent word is in the symbolic vector.
    harvest, stacked : bool
        Whether the gazetteers also list the training entities, and the base taggers' spans.
    pos : {"best", "coarse"}
        Where parts of speech come from; see ``Linguist.fit``.
    """

    def __init__(
        self,
        *,
        classifier: Any = None,
        stages: int = 1,
        padding: str = "missing",
        harvest: bool = True,
        stacked: bool = True,
        pos: str = "best",
        lang: str | None = None,
        gazetteer: tuple[str, ...] = (),
        random_state: int = 0,
    ):
        self.classifier = classifier
        self.stages = stages
        self.padding = padding
        self.harvest = harvest
        self.stacked = stacked
        self.pos = pos
        self.lang = lang
        self.gazetteer = gazetteer
        self.random_state = random_state

    def fit(self, features: Features, held_out: Array | None = None) -> "PetasisLearner":
        """``held_out`` marks tokens whose phrases are left out, for the paper's folds of single phrases."""
        if self.stages not in (1, 2) or self.padding not in ("missing", "symbol"):
            raise UserError(
                "The option stages must be 1 or 2, and padding missing or symbol, "
                f"not {self.stages!r} and {self.padding!r}."
            )
        lang, seed = self.lang or "und", self.random_state
        linguist = Linguist.fit(features, lang, self.pos, seed)
        rules = (
            None if "gazetteer" in features.corpus.tokens.column_names else Rules.build(lang, self.gazetteer)
        )
        features = _annotated(features, linguist, rules)
        corpus, phrases = features.corpus, noun_phrases(features)
        blocks = blocks_of(phrases.first, len(corpus.tokens))
        if held_out is not None:
            phrases = phrases[~held_out[phrases.first]]
            blocks = phrases.first  # such a fold knows the other mentions in the same story
        lexicon, listed = Lexicon.fit(features, phrases, blocks, self.harvest, self.stacked)
        vector: SymbolicVector | SummedVector
        if isinstance(self.classifier, SymbolicClassifier):
            vector = SymbolicVector.fit(corpus, listed, self.padding == "symbol")
        else:
            vector = SummedVector.fit(corpus, listed)
        rows, classes = vector.transform(corpus, phrases, listed), gold_classes(corpus, phrases)
        tasks = [(rows, classes)]
        if self.stages == 2:
            tasks = [(rows, np.sign(classes)), (rows[classes > 0], classes[classes > 0])]
        stages = [fitted(self.classifier, *task, seed) for task in tasks]
        self.predictor_ = PetasisTagger(
            linguist, rules, lexicon, vector, stages, candidate_recall(corpus, phrases)
        )
        return self


def _annotated(features: Features, linguist: Linguist, rules: Rules | None) -> Features:
    features = linguist.annotate(features)
    if rules is None:
        return features
    corpus = features.corpus
    return replace(features, corpus=corpus.with_columns({"gazetteer": rules.columns(corpus)["gazetteer"]}))
