"""The tasks that run a paper's experiments and log its tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from prefect import task
from prefect.cache_policies import NO_CACHE
from threadpoolctl import threadpool_limits

from nerc.features.features import Features
from nerc.linguistics.pos import has_pos
from nerc.papers import petasis, solorio
from nerc.papers.report import Report, pooled
from nerc.settings import Settings
from nerc.tasks import store
from nerc.tasks.preparation import read_folds


@dataclass(frozen=True)
class Experiment:
    """A paper's systems, scored on one fold, or else trained on everything and scored on ``held_out``."""

    paper: str
    features: Path
    settings: Settings
    folds: Path
    fold: int | None
    held_out: dict[str, Path]

    def __str__(self) -> str:
        return " and ".join(self.held_out) if self.fold is None else f"fold {self.fold + 1}"


@task(name="run experiment", task_run_name="run {experiment}", cache_policy=NO_CACHE)
def run_experiment(experiment: Experiment) -> Path:
    """``tallies.json``, and each readable classifier of the first fold under ``rules/``."""
    e, parts = experiment, {part: path.name for part, path in experiment.held_out.items()}
    folder = store.stage("experiment", e.paper, e.features, e.folds, e.fold, parts, e.settings.options)
    with threadpool_limits(1):
        return store.cached(folder, lambda draft: _run(experiment, draft))


def _run(experiment: Experiment, draft: Path) -> None:
    features, *held_out = _with_given_pos([experiment.features, *experiment.held_out.values()])
    fold, k, settings = read_folds(experiment.folds), experiment.fold, experiment.settings
    texts: dict[str, str] = {}
    if k is None:
        tallies = solorio.run(features, dict(zip(experiment.held_out, held_out)), settings)
    elif experiment.paper == "solorio":
        training, scored = (features.take(np.flatnonzero(part)) for part in (fold != k, fold == k))
        tallies = solorio.run(training, {"cv": scored}, settings)
    else:
        tallies, texts = petasis.run_fold(features, settings, fold, k)
    (draft / "tallies.json").write_text(json.dumps(tallies))
    for name, text in texts.items() if k == 0 else ():
        (draft / "rules").mkdir(exist_ok=True)
        (draft / "rules" / f"{name}.txt").write_text(text, "utf-8")


def _with_given_pos(folders: Sequence[Path]) -> list[Features]:
    """The features, with their own column as the parts of speech, as the papers had them.

    That is only if all have one, and ``--pos-corpus`` has not already supplied tags.
    """
    parts = [Features.load(folder) for folder in folders]
    if all(has_pos(part.corpus) and "tagged_pos" not in part.corpus.tokens.column_names for part in parts):
        return [
            replace(p, corpus=p.corpus.with_columns({"tagged_pos": p.corpus.tokens["pos"]})) for p in parts
        ]
    return parts


@task(name="make tables", cache_policy=NO_CACHE)
def make_tables(paper: str, results: Sequence[Path]) -> Report:
    tallies = pooled(json.loads((folder / "tallies.json").read_bytes()) for folder in results)
    return (petasis if paper == "petasis" else solorio).report(tallies)


@task(name="log tables", cache_policy=NO_CACHE)
def log_tables(paper: str, name: str, report: Report, params: Mapping[str, object], first: Path) -> str:
    """Log a run of the experiment ``reproduce-PAPER``, and return its id."""
    from nerc.tasks.tracking import start_run  # Workers have no use for MLflow.

    with start_run(f"reproduce-{paper}", name) as run:
        run.log(params, report.metrics)
        run.log_text(report.markdown(), "tables.md")
        if (first / "rules").is_dir():
            run.log_files(first / "rules", "rules")
    return run.id
