"""Training models on features, with no Prefect and no MLflow."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.evaluation.folds import assign_folds
from nerc.evaluation.overlap import sentence_hashes
from nerc.features.features import Features
from nerc.features.frontend import Frontend
from nerc.learners.protocols import Learner, Predictor
from nerc.models.calibration import Calibration
from nerc.models.catalog import check_models, make_learner
from nerc.models.model import Model
from nerc.models.teaching import STUDENTS, taught
from nerc.settings import Settings

CALIBRATION_FOLDS = 5  # one of them is held out


def fit_models(
    names: Sequence[str], features: Features, settings: Settings
) -> Iterator[tuple[str, Predictor]]:
    """Train each named model on the same features, and yield it when it is done.

    A model built of others reuses those that were trained before it in the same call.
    """
    fitted: dict[str, Learner] = {}
    lessons = None
    for name in names:
        learner = fitted[name] = make_learner(name, settings)
        if hasattr(learner, "members"):
            learner.members = [(member, fitted.get(member, fresh)) for member, fresh in learner.members]
        # One thread: folds fill the cores, and sums then come out the same on any number of them.
        with threadpool_limits(1):
            if name in STUDENTS:
                lessons = lessons or taught(features, settings)
                learner.fit(lessons)
            else:
                learner.fit(features)
            yield name, learner.predictor_  # inside, so that the same holds for its predictions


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
    corpus = features.corpus
    calibration: Calibration | None
    if out_of_fold is not None:
        calibration = Calibration.fit(corpus.spans, out_of_fold)
    elif getattr(predictor, "calibrated", False):
        calibration = Calibration.after_rehearsal()
    else:
        calibration = _calibrate_on_a_slice(name, features, settings)
    seen = np.unique(sentence_hashes(corpus))
    return Model(
        name, corpus.labels, replace(settings, lang=frontend.lang), frontend, predictor, calibration, seen
    )


def _calibrate_on_a_slice(name: str, features: Features, settings: Settings) -> Calibration | None:
    try:
        held = assign_folds(features.corpus, CALIBRATION_FOLDS, settings.seed) == 0
    except UserError:  # too little data to hold any out
        return None
    [(_, predictor)] = fit_models([name], features.take(np.flatnonzero(~held)), settings)
    held_out = features.take(np.flatnonzero(held))
    return Calibration.fit(held_out.corpus.spans, predictor.predict(held_out))


def check_trainable(corpus: Corpus, settings: Settings) -> None:
    if not len(corpus.spans):
        raise UserError(
            "The corpus has no entities to learn from. Run nerc check on it to see how it was read, or, to "
            "start from the rules alone, name it with --unlabelled and give no corpus."
        )


def train(corpus: Corpus, model: str = "svm", **keywords: Any) -> Model:
    """Train one model on a whole corpus. The keywords are the fields of ``Settings``."""
    known = [field.name for field in fields(Settings)]
    for keyword in keywords.keys() - known:
        raise UserError(f"Unknown setting {keyword!r}. The settings are: {', '.join(known)}.")
    if not isinstance(corpus, Corpus):
        raise UserError(f"train needs a Corpus, such as nerc.read(path), not {type(corpus).__name__}.")
    settings = Settings(**keywords)
    check_models([model], settings)
    check_trainable(corpus, settings)
    frontend = Frontend.build(corpus, settings)
    settings = replace(settings, lang=frontend.lang)
    features = frontend.extract_for_training(frontend.run_bases(corpus, training=True), settings)
    [(_, predictor)] = fit_models([model], features, settings)
    return assemble(model, predictor, frontend, features, settings)
