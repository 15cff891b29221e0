"""The files that a training run keeps in MLflow: plots, predictions, and what retraining needs."""

import shutil
import warnings
from pathlib import Path

import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc.corpus import Corpus
from nerc.evaluation.scores import confusion
from nerc.evaluation.spacing import squeeze
from nerc.features.features import Features
from nerc.models.model import load
from nerc.models.teaching import harvest
from nerc.tasks import store
from nerc.tasks.comparison import Prepared, Result, Trial, gold_spans, with_fingerprints

HARVEST = "harvested_names.tsv"


@task(name="draw plots", cache_policy=NO_CACHE)
def draw_plots(results: dict[str, Result], prepared: Prepared) -> Path:
    """``comparison.png``, and ``MODEL/confusion_PART.png``."""

    def make(draft: Path) -> None:
        from nerc.tasks.plots import plot_comparison, plot_confusion

        if any(result.folds or result.test for result in results.values()):
            plot_comparison({name: r.summary() for name, r in results.items()}, draft / "comparison.png")
        for name, result in results.items():
            (draft / name).mkdir()
            for part, corpus in (("out_of_fold", prepared.features), ("test", prepared.test)):
                if corpus and (spans := result.predictions(part)) is not None:
                    path, title = draft / name / f"confusion_{part}.png", f"{name}, {part.replace('_', ' ')}"
                    with warnings.catch_warnings():
                        warnings.filterwarnings("ignore", "Glyph .* missing")
                        plot_confusion(*confusion(gold_spans(corpus), spans), title, path)

    return store.cached(store.stage("plots", *(result.folder for result in results.values())), make)


@task(name="collect evidence", cache_policy=NO_CACHE)
def collect_evidence(trial: Trial) -> Path:
    """``files/``, for the parent run. ``training/`` in it has fingerprints in place of text."""
    prepared = trial.prepared

    def make(draft: Path) -> None:
        training = draft / "files" / "training"
        training.mkdir(parents=True)
        shutil.copy(prepared.folds / "documents.parquet", training)
        corpus = Corpus.load(prepared.inputs.corpus)
        out_of_fold = trial.results[trial.best].predictions("out_of_fold")
        for name, spans in (("gold", corpus.spans), ("out_of_fold", out_of_fold)):
            if spans is not None:
                # Fingerprints ignore white space, so these offsets do too.
                squeezed = squeeze(corpus, spans.select(["doc", "start", "end", "label"]))
                pq.write_table(with_fingerprints(squeezed, prepared.folds), training / f"{name}.parquet")
        if prepared.inputs.settings.unlabelled:
            names = harvest(load(trial.model).predictor, Features.load(prepared.features)).to_pylist()
            lines = (f"{name['text']}\t{name['label']}\n" for name in names)
            (draft / "files" / HARVEST).write_text("".join(lines), "utf-8")

    results = (result.folder for result in trial.results.values())
    return store.cached(store.stage("evidence", trial.model.parent, *results), make) / "files"
