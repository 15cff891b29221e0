"""Logging a finished comparison to MLflow, and registering its model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from nerc import __version__
from nerc.models.catalog import make_learner
from nerc.tasks import workspace
from nerc.tasks.comparison import Result, Trial
from nerc.tasks.digests import code_digest
from nerc.tasks.evidence import HARVEST
from nerc.tasks.inputs import training_digest
from nerc.tasks.registry import register, run_files
from nerc.tasks.summary import description, title
from nerc.tasks.tracking import Run, start_run

# Options that say where and how a run happens, and so are not carried over to retraining.
_PER_RUN = ("export", "workers", "dask")


@task(name="log and register", cache_policy=NO_CACHE)
def record(trial: Trial, plots: Path, files: Sequence[Path]) -> dict[str, Any]:
    """Log a parent run with a child per model, and register a version. Returns what ``--json`` prints."""
    request, inputs = trial.request, trial.prepared.inputs
    options = {key: value for key, value in request.to_options().items() if key not in _PER_RUN}
    run_tags = {"nerc.version": __version__, "prefect.flow_run_id": str(flow_run.id)}
    with start_run(request.name, flow_run.name or "train", tags=run_tags, started=trial.started) as parent:
        params = {key: _text(value) for key, value in options.items() if value not in (None, [], {})}
        params |= {"lang": trial.prepared.facts["lang"], "best": trial.best, "digest": inputs.corpus_digest}
        parent.log(params, _metrics(trial.results[trial.best]) | _corpus_metrics(trial.prepared.facts))
        _log_datasets(parent, trial)
        for path in (*files, *plots.glob("comparison.png")):
            parent.log_files(path)
        parent.log_text(json.dumps(options, indent=1), "training/options.json")
        for name, result in trial.results.items():
            with start_run(request.name, name, parent=parent) as child:
                learner: Any = make_learner(name, inputs.settings)
                child.log({**learner.get_params(), "model": name, "folds": request.folds}, _metrics(result))
                _log_datasets(child, trial)
                readable = (result.fit.folder / name).glob("readable.txt")
                for path in (*result.folder.glob("*.parquet"), *(plots / name).iterdir(), *readable):
                    child.log_files(path)
        version, alias = register(parent, request.name, trial.model, _version_tags(trial))
        summary = _summary(trial, parent, version, alias)
        parent.describe(title(summary), description(summary))
    return summary


def _summary(trial: Trial, parent: Run, version: int, alias: str) -> dict[str, Any]:
    request, inputs = trial.request, trial.prepared.inputs
    return {
        "run_id": parent.id,
        "best": trial.best,
        "models": {name: result.summary() for name, result in trial.results.items()},
        "name": request.name,
        "version": version,
        "alias": alias,
        "experiment_id": parent.experiment_id,
        "corpus": trial.prepared.facts,
        "features": str(trial.prepared.features),
        "export": request.export,
        "report": str(run_files(parent.id, "report.html")),
        "harvest": str(run_files(parent.id, HARVEST)) if inputs.settings.unlabelled else None,
        "labelled_by_rules": request.bootstraps,
    }


def _version_tags(trial: Trial) -> dict[str, str]:
    best, facts = trial.results[trial.best], trial.prepared.facts
    # Agreement with the rules is no score, and must not be listed as one.
    scores = {"cv_f1": None if trial.request.bootstraps else best.cv, "test_f1": best.test}
    return {
        "model": trial.best,
        "lang": facts["lang"],
        "entities": str(facts["entities"]),
        "corpus": _text(trial.request.corpus)[:5000] or trial.request.settings.unlabelled or "the sample",
        "training_digest": training_digest(trial.request, trial.prepared.inputs),
        "code_digest": code_digest(),
        **{key: str(value.total.f1) for key, value in scores.items() if value is not None},
    }


def _metrics(result: Result) -> dict[str, Any]:
    metrics: dict[str, Any] = dict(result.measures)
    for part, scores in (("cv", result.cv), ("test", result.test)):
        if scores is not None:
            metrics |= {f"{part}_{key}": value for key, value in scores.total.ratios().items()}
            for label, counts in scores.by_type.items():
                metrics |= {f"{part}_by_type/{label}/{key}": value for key, value in counts.ratios().items()}
    if result.folds:
        metrics["cv_f1_std"] = result.summary()["cv"]["f1_std"]
        for key in ("precision", "recall", "f1"):
            metrics[f"fold_{key}"] = [getattr(scores.total, key) for scores in result.folds]
    return metrics


def _corpus_metrics(facts: dict[str, Any]) -> dict[str, float]:
    sizes = {f"corpus/{key}": facts[key] for key in ("documents", "sentences", "tokens", "entities")}
    seen = facts["seen_in_training"].items()
    return sizes | {f"corpus/{part}_seen_in_training": share for part, share in seen if share is not None}


def _log_datasets(run: Run, trial: Trial) -> None:
    request, inputs = trial.request, trial.prepared.inputs
    parts = (
        ("training", request.corpus, inputs.corpus_digest),
        ("testing", request.test, inputs.test_digest),
    )
    datasets = []
    for context, paths, content in parts:
        if content:
            first = paths[0] if paths else request.name
            dataset = Dataset(Path(first).name, content, "local", json.dumps({"uri": first}))
            datasets.append(DatasetInput(dataset, [InputTag("mlflow.data.context", context)]))
    with workspace.lock("datasets"):  # Two runs that add the same dataset at once collide in MLflow.
        run.client.log_inputs(run.id, datasets)


def _text(value: Any) -> str:
    return (
        ", ".join(value)
        if isinstance(value, list)
        else json.dumps(value)
        if isinstance(value, dict)
        else str(value)
    )
