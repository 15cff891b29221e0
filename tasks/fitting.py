"""The task that workers run: training models on one fold, or on the whole corpus."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc import storage
from nerc.arrays import to_arrow, to_numpy
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.models.training import fit_models, training_groups
from nerc.review.explanation import explain
from nerc.settings import Settings
from nerc.tasks import store
from nerc.tasks.digests import code_digest
from nerc.tasks.preparation import read_folds

# The kinds of learner, from the slowest. Starting those first keeps every worker busy to the end.
_SLOWEST_FIRST = ("ensemble", "mlp", "svm", "tree", "rules", "base")


@dataclass(frozen=True)
class Fit:
    """Models to train together, and the stage for their results.

    With ``fold``, they train on the other folds and predict that one. Without, they train on everything,
    are saved, and predict ``test`` if there is one.
    """

    folder: Path
    models: list[str]
    features: Path
    settings: Settings
    folds: Path | None = None
    fold: int | None = None
    test: Path | None = None

    def __str__(self) -> str:
        return f"{', '.join(self.models)} on {'all data' if self.fold is None else f'fold {self.fold + 1}'}"

    def predictions(self, model: str) -> pa.Table:
        """The spans found in the fold, with ``doc`` counted through the whole corpus, or in the test set."""
        return pq.ParquetFile(self.folder / model / "predictions.parquet").read()

    def measures(self, model: str) -> dict[str, float]:
        """``seconds`` of CPU time for training, and a phrase classifier's ``candidate_recall``."""
        return dict(json.loads((self.folder / model / "measures.json").read_bytes()))


def plan_folds(
    models: Sequence[str], features: Path, settings: Settings, folds: Path, count: int
) -> list[Fit]:
    return [
        Fit(
            store.stage("fold", features, folds, fold, group, settings.options),
            group,
            features,
            settings,
            folds,
            fold,
        )
        for group in training_groups(models)
        for fold in range(count)
    ]


def plan_refits(models: Sequence[str], features: Path, settings: Settings, test: Path | None) -> list[Fit]:
    return [
        Fit(
            store.stage("refit", features, test, group, settings.options),
            group,
            features,
            settings,
            test=test,
        )
        for group in training_groups(models)
    ]


def slowest_first(fits: Sequence[Fit]) -> list[Fit]:
    def rank(fit: Fit) -> tuple[int, bool]:
        kinds = (i for i, kind in enumerate(_SLOWEST_FIRST) if any(kind in name for name in fit.models))
        return next(kinds, 0), fit.fold is not None

    return sorted(fits, key=rank)


@task(name="train", task_run_name="train {fit}", cache_policy=NO_CACHE)
def train_models(fit: Fit, code: str | None = None) -> Path:
    """``code`` is the flow's ``code_digest``, for a worker on another machine to compare with its own."""
    if not fit.features.is_dir():
        raise UserError(f"A worker cannot see {fit.features}. All machines need the workspace at that path.")
    if code is not None and code != code_digest():
        raise UserError("A Dask worker has other versions of nerc or its libraries. Install the same on all.")
    return store.cached(fit.folder, lambda draft: _train(fit, draft))


def _train(fit: Fit, draft: Path) -> None:
    training = Features.load(fit.features)
    scored = Features.load(fit.test) if fit.test else None
    held_out = None
    if fit.folds:
        inside = read_folds(fit.folds) == fit.fold
        held_out = np.flatnonzero(inside).astype(np.int32)
        training, scored = training.take(np.flatnonzero(~inside)), training.take(held_out)
    started, total = time.process_time(), 0.0
    for name, predictor in fit_models(fit.models, training, fit.settings):
        total += (seconds := time.process_time() - started)
        # The last model of a group is built of the others, so their time is its time too.
        measures = {"seconds": total if name == fit.models[-1] else seconds}
        if (recall := getattr(predictor, "candidate_recall", None)) is not None:
            measures["candidate_recall"] = float(recall)
        (draft / name).mkdir()
        (draft / name / "measures.json").write_text(json.dumps(measures))
        if held_out is None:
            storage.save(predictor, draft / name / "predictor")
        (draft / name / "explanation.json").write_text(json.dumps(explain(predictor)))
        # The first fold too, since a model that is not chosen may never be trained on everything.
        if not fit.fold and (text := getattr(predictor, "readable", str)()):
            (draft / name / "readable.txt").write_text(text, "utf-8")
        if scored is not None:
            spans = predictor.predict(scored)
            if held_out is not None:
                spans = spans.set_column(0, "doc", to_arrow(held_out[to_numpy(spans["doc"])]))
            pq.write_table(spans, draft / name / "predictions.parquet")
        started = time.process_time()
