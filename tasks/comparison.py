"""Scoring the models, choosing one, and putting it together."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc import storage
from nerc.arrays import to_arrow, to_numpy
from nerc.corpus.spans import in_order
from nerc.evaluation.scores import Scores, score
from nerc.features.features import Features
from nerc.models.training import assemble
from nerc.tasks import store
from nerc.tasks.fitting import Fit
from nerc.tasks.inputs import Inputs
from nerc.tasks.preparation import read_folds
from nerc.tasks.request import Request


@dataclass(frozen=True)
class Prepared:
    """The stages that all models share, and the ``facts`` about the corpus."""

    inputs: Inputs
    frontend: Path
    features: Path
    test: Path | None
    folds: Path
    facts: dict[str, Any]


@dataclass(frozen=True)
class Result:
    """One model's scores.

    ``folder`` holds ``out_of_fold.parquet`` and ``test.parquet``, where they apply. ``fit`` is the model's
    fit on all the data if there is one, and otherwise that of the first fold.
    """

    folder: Path
    folds: list[Scores]
    test: Scores | None
    measures: dict[str, float]
    fit: Fit

    @property
    def cv(self) -> Scores | None:
        """The counts of all folds, pooled."""
        return sum(self.folds, Scores()) if self.folds else None

    def predictions(self, part: str) -> pa.Table | None:
        """The ``out_of_fold`` or ``test`` spans, each with its document's ``fingerprint``."""
        path = self.folder / f"{part}.parquet"
        return pq.ParquetFile(path).read() if path.exists() else None

    def summary(self) -> dict[str, Any]:
        """What ``--json`` prints for the model."""
        cv, test = (scores and _ratios(scores) for scores in (self.cv, self.test))
        if cv:
            by_fold = [scores.total.f1 for scores in self.folds]
            cv |= {"f1_by_fold": by_fold, "f1_std": statistics.stdev(by_fold)}
        return {"cv": cv, "test": test, **self.measures}


@dataclass(frozen=True)
class Trial:
    """A finished comparison that is not yet in MLflow. ``nerc.load`` reads ``model``.

    ``curve`` holds the stages of the learning curve, if one was asked for.
    """

    request: Request
    prepared: Prepared
    results: dict[str, Result]
    best: str
    model: Path
    fits: list[Fit]
    curve: list[Path] | None
    started: float


@task(name="score", task_run_name="score {model}", cache_policy=NO_CACHE)
def score_model(model: str, fits: Sequence[Fit], prepared: Prepared) -> Result:
    folds = sorted((fit for fit in fits if fit.fold is not None), key=lambda fit: fit.fold or 0)
    tested = [fit for fit in fits if fit.test]

    def make(draft: Path) -> None:
        scores: dict[str, Any] = {"folds": [], "test": None}
        if folds:
            gold, parts = gold_spans(prepared.features), [fit.predictions(model) for fit in folds]
            fold = read_folds(prepared.folds)[to_numpy(gold["doc"])]
            scores["folds"] = [
                score(gold.filter(to_arrow(fold == k)), part).to_dict() for k, part in enumerate(parts)
            ]
            spans = in_order(pa.concat_tables(parts, promote_options="permissive"))
            pq.write_table(with_fingerprints(spans, prepared.folds), draft / "out_of_fold.parquet")
        if prepared.test:
            spans = tested[0].predictions(model)
            scores["test"] = score(gold_spans(prepared.test), spans).to_dict()
            pq.write_table(spans, draft / "test.parquet")
        (draft / "scores.json").write_text(json.dumps(scores))

    folder = store.cached(store.stage("scores", model, *(fit.folder for fit in (*folds, *tested))), make)
    saved = json.loads((folder / "scores.json").read_bytes())
    measured = [fit.measures(model) for fit in fits]
    return Result(
        folder,
        [Scores.from_dict(entry) for entry in saved["folds"]],
        Scores.from_dict(saved["test"]) if prepared.test else None,
        # The median, because a process's first fit also loads or compiles kernels.
        {key: statistics.median(one[key] for one in measured if key in one) for key in measured[0]},
        min(fits, key=lambda fit: -1 if fit.fold is None else fit.fold),
    )


def choose(results: dict[str, Result]) -> str:
    """The model with the best cross-validated F1, and of equals the first. Test scores play no part."""
    f1 = {name: result.cv.total.f1 for name, result in results.items() if result.cv is not None}
    return max(f1, key=f1.__getitem__) if f1 else choose_unscored(list(results))


def choose_unscored(models: Sequence[str]) -> str:
    """The choice without cross-validation."""
    return "svm" if "svm" in models else models[-1]


@task(name="assemble model", cache_policy=NO_CACHE)
def assemble_model(name: str, result: Result, prepared: Prepared) -> Path:
    """The folder of the whole model: its front end, its refitted learner and its calibration."""
    refit = result.fit

    def make(draft: Path) -> None:
        predictor, frontend = storage.load(refit.folder / name / "predictor"), storage.load(prepared.frontend)
        spans = result.predictions("out_of_fold")
        out_of_fold = None if spans is None else spans.drop_columns("fingerprint")
        model = assemble(
            name, predictor, frontend, Features.load(refit.features), refit.settings, out_of_fold
        )
        model.save(draft / "model")

    return store.cached(store.stage("model", name, refit.folder, result.folder), make) / "model"


def gold_spans(corpus: Path) -> pa.Table:
    return pq.ParquetFile(corpus / "spans.parquet").read()


def with_fingerprints(spans: pa.Table, folds: Path) -> pa.Table:
    fingerprints = pq.ParquetFile(folds / "documents.parquet").read(["fingerprint"])["fingerprint"]
    return spans.append_column("fingerprint", fingerprints.take(spans["doc"]))


def _ratios(scores: Scores) -> dict[str, Any]:
    by_type = {label: {**c.ratios(), "support": c.support} for label, c in sorted(scores.by_type.items())}
    return {**scores.total.ratios(), "by_type": by_type}
