"""Training models on features, with no Prefect and no MLflow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.features.frontend import Frontend
from nerc.learners.protocols import Learner, Predictor
from nerc.models.catalog import make_learner
from nerc.models.model import Model
from nerc.settings import Settings


def fit_models(
    names: Sequence[str], features: Features, settings: Settings
) -> Iterator[tuple[str, Predictor]]:
    """Train each named model on the same features, and yield it when it is done.

    A model built of others reuses those that were trained before it in the same call.
    """
    fitted: dict[str, Learner] = {}
    for name in names:
        learner = fitted[name] = make_learner(name, settings)
        if hasattr(learner, "members"):
            learner.members = [(member, fitted.get(member, fresh)) for member, fresh in learner.members]
        # One thread: folds fill the cores, and sums then come out the same on any number of them.
        with threadpool_limits(1):
            learner.fit(features)
        yield name, learner.predictor_


def training_groups(names: Sequence[str]) -> list[list[str]]:
    """The models, split into the smallest groups that are best given to ``fit_models`` together."""
    together = [name for name in ("svm", "mlp", "ensemble") if name in names] if "ensemble" in names else []
    return ([together] if together else []) + [[name] for name in names if name not in together]


def assemble(
    name: str,
    predictor: Predictor,
    frontend: Frontend,
    features: Features,
    settings: Settings,
    out_of_fold: pa.Table | None = None,
) -> Model:
    """The whole model around a predictor that was trained on these features.

    ``out_of_fold`` holds the same learner's cross-validated predictions for them, if there are any.
    """
    return Model(name, features.corpus.labels, replace(settings, lang=frontend.lang), frontend, predictor)


def check_trainable(corpus: Corpus, settings: Settings) -> None:
    if not len(corpus.spans):
        raise UserError(
            "The corpus has no entities to learn from. Run nerc check on it to see how it was read."
        )


def train(corpus: Corpus, model: str = "svm", **keywords: Any) -> Model:
    """Train one model on a whole corpus. The keywords are the fields of ``Settings``."""
    settings = Settings(**keywords)
    make_learner(model, settings)
    check_trainable(corpus, settings)
    frontend = Frontend.build(corpus, settings)
    settings = replace(settings, lang=frontend.lang)
    features = frontend(corpus)
    [(_, predictor)] = fit_models([model], features, settings)
    return assemble(model, predictor, frontend, features, settings)
