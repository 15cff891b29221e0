"""The phrase classifiers by name. Each imports what it needs when it is called."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nerc.errors import UserError
from nerc.settings import Settings


def _rules(settings: Settings) -> Any:
    from nerc.learners.phrases.mapping import TypeMapper

    return TypeMapper(lang=settings.lang, gazetteer=settings.gazetteer)


def _base(settings: Settings) -> Any:
    from nerc.learners.phrases.mapping import TypeMapper

    if not set(settings.base) - {"rules", "none"}:
        raise UserError("The model base scores the tagger that --base names. Name one other than the rules.")
    return TypeMapper(tagger="base")


def _phrases(settings: Settings, classifier: Any, words: int) -> Any:
    from nerc.learners.phrases.learner import PhraseLearner

    return PhraseLearner(classifier=classifier, words=words, random_state=settings.seed)


def _tree(settings: Settings) -> Any:
    from nerc.learners.estimators.c45 import C45Classifier

    # Pruned far harder than C4.5's default, which both scores better here and stays short enough to read.
    tree = C45Classifier(confidence=0.005, min_cases=6, numeric_features="all")
    return _phrases(settings, tree, words=0)


def _sklearn_tree(settings: Settings) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return _phrases(settings, DecisionTreeClassifier(max_leaf_nodes=300, min_samples_leaf=3), words=10)


def _sklearn_mlp(settings: Settings) -> Any:
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier((64,), alpha=0.01, learning_rate_init=0.003, max_iter=12)
    return _phrases(settings, network, words=200)


def _sklearn_svm(settings: Settings) -> Any:
    from sklearn.svm import LinearSVC

    return _phrases(settings, LinearSVC(C=0.1, dual=True, tol=0.01), words=20_000)


def _petasis(settings: Settings, kind: str, stages: int = 1) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    from nerc.learners.estimators.aleco import AlecoClassifier
    from nerc.learners.estimators.c45 import C45Classifier
    from nerc.learners.estimators.cn2 import CN2Classifier
    from nerc.learners.phrases.petasis import PetasisLearner

    classifiers = {
        "tree": C45Classifier(),
        "mlp": AlecoClassifier(max_epochs=80),
        "cn2": CN2Classifier(),
        "knn": KNeighborsClassifier(weights="distance"),
    }
    return PetasisLearner(
        classifier=classifiers[kind],
        stages=stages,
        lang=settings.lang,
        gazetteer=settings.gazetteer,
        random_state=settings.seed,
    )


def _solorio(settings: Settings, bagged: bool = False, **choices: Any) -> Any:
    from sklearn.ensemble import BaggingClassifier

    from nerc.learners.estimators.pairwise import PairwiseSVM
    from nerc.learners.phrases.solorio import SolorioLearner

    if choices.get("features") is False and not set(settings.base) - {"none"}:
        raise UserError(
            "The model solorio-nee reads nothing but a base tagger's output, so it needs a --base."
        )
    classifier = BaggingClassifier(PairwiseSVM(), n_estimators=5) if bagged else PairwiseSVM()
    return SolorioLearner(classifier=classifier, lang=settings.lang, random_state=settings.seed, **choices)


MODELS: dict[str, Callable[[Settings], Any]] = {
    "rules": _rules,
    "base": _base,
    "tree": _tree,
    "sklearn-tree": _sklearn_tree,
    "sklearn-mlp": _sklearn_mlp,
    "sklearn-svm": _sklearn_svm,
    "petasis-tree": partial(_petasis, kind="tree"),
    "petasis-mlp": partial(_petasis, kind="mlp"),
    "petasis-tree-two-stage": partial(_petasis, kind="tree", stages=2),
    "petasis-mlp-two-stage": partial(_petasis, kind="mlp", stages=2),
    "knn": partial(_petasis, kind="knn"),
    "cn2": partial(_petasis, kind="cn2"),
    "solorio-nee": partial(_solorio, features=False),
    "solorio-features": partial(_solorio, nee=False),
    "solorio-features-nee": _solorio,
    "solorio-bagged": partial(_solorio, bagged=True),
    "solorio-finder": partial(_solorio, delimit=True),
}
