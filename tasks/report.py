"""The HTML report of a training run, and the extra fits that it needs."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc.features.features import Features
from nerc.models.model import load
from nerc.models.training import fit_models
from nerc.review.curve import SHARES, predict_fold
from nerc.review.explanation import with_cluster_words
from nerc.tasks import store
from nerc.tasks.comparison import Prepared, Trial
from nerc.tasks.preparation import read_folds
from nerc.tasks.request import Request


@task(
    name="train on a share",
    task_run_name="train {model} on {share:.0%} of fold {fold}",
    cache_policy=NO_CACHE,
)
def train_on_share(model: str, prepared: Prepared, fold: int, share: float) -> Path:
    """One fold's predictions from a model that saw only a share of the other folds."""
    settings = prepared.inputs.settings

    def make(draft: Path) -> None:
        held_out = read_folds(prepared.folds) == fold
        spans, tokens = predict_fold(model, Features.load(prepared.features), settings, held_out, share)
        pq.write_table(spans, draft / "predictions.parquet")
        (draft / "size.json").write_text(json.dumps({"share": share, "tokens": tokens}))

    stage = store.stage(
        "curve", prepared.features, prepared.folds, model, settings.options, settings.seed, fold, share
    )
    return store.cached(stage, make)


@task(name="write report", cache_policy=NO_CACHE)
def write_report(trial: Trial) -> Path:
    """The path of ``report.html``."""
    prepared = trial.prepared

    def make(draft: Path) -> None:
        from nerc.review.report import Scored, Training, training_report

        features = Features.load(prepared.features)
        test = Features.load(prepared.test) if prepared.test else None
        fold = read_folds(prepared.folds) if trial.request.folds else None
        out_of_fold, tested = _predictions(trial, "out_of_fold"), _predictions(trial, "test")
        settings = prepared.inputs.settings
        base = (
            "base"
            if set(settings.base) - {"rules", "none"}
            else "rules"
            if "rules" in settings.base
            else None
        )
        # The gain over the base tagger is reported even if --models leaves it out; it only maps types.
        if base and base not in trial.results:
            if fold is not None:
                parts = [predict_fold(base, features, settings, fold == k)[0] for k in np.unique(fold)]
                out_of_fold[base] = pa.concat_tables(parts)
            if test is not None:
                tested[base] = next(fit_models([base], features, settings))[1].predict(test)
        run = Training(
            trial.request.name,
            trial.best,
            features.corpus,
            out_of_fold,
            fold,
            None if test is None else Scored(test.corpus, tested),
            base,
            {name: with_cluster_words(found, features) for name, found in _explanations(trial).items()},
            _curve(trial.curve or []),
            [*_caveats(trial.request), *prepared.facts["warnings"]],
        )
        (draft / "report.html").write_text(training_report(run), "utf-8")

    inputs = (*(result.folder for result in trial.results.values()), *(trial.curve or ()))
    stage = store.stage(
        "report", trial.request.name, prepared.facts, _caveats(trial.request), trial.model.parent, *inputs
    )
    return store.cached(stage, make) / "report.html"


def _caveats(request: Request) -> list[str]:
    if request.bootstraps:
        return ["The rules made these labels: cross-validation measures agreement with them, not accuracy."]
    if not request.corpus:
        return ["The bundled sample is model-written and model-labelled: its scores are not results."]
    return []


def _predictions(trial: Trial, part: str) -> dict[str, pa.Table]:
    """Each model's spans. The chosen model's carry the scores that it gives when it tags."""
    found = {name: spans for name, r in trial.results.items() if (spans := r.predictions(part)) is not None}
    calibration = getattr(load(trial.model), "calibration", None)
    if calibration and trial.best in found:
        found[trial.best] = calibration(found[trial.best])
    return found


def _explanations(trial: Trial) -> dict[str, dict[str, Any]]:
    """What each model learned from the whole corpus, or else from its first fold."""
    found = {}
    for fit in sorted(trial.fits, key=lambda fit: -1 if fit.fold is None else fit.fold, reverse=True):
        for name in fit.models:
            explanation = json.loads((fit.folder / name / "explanation.json").read_bytes())
            found[name] = explanation | {"fold": fit.fold is not None}
    return found


def _curve(stages: list[Path]) -> list[tuple[float, pa.Table]]:
    sizes = {stage: json.loads((stage / "size.json").read_bytes()) for stage in stages}
    points = []
    for share in SHARES if stages else ():
        folds = [stage for stage in stages if sizes[stage]["share"] == share]
        spans = pa.concat_tables([pq.ParquetFile(stage / "predictions.parquet").read() for stage in folds])
        points.append((float(np.mean([sizes[stage]["tokens"] for stage in folds])), spans))
    return points
