"""The tasks that lead from a corpus to its features and folds. None of them learns from labels."""

import json
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc import storage
from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.evaluation import health
from nerc.evaluation.folds import assign_folds
from nerc.evaluation.overlap import seen_share, seen_share_across_folds
from nerc.features.bases import Bases
from nerc.features.frontend import Frontend
from nerc.settings import Settings
from nerc.tasks import store
from nerc.tasks.digests import settings_digest
from nerc.tasks.inputs import Inputs, read_inputs
from nerc.tasks.request import Request


@task(name="ingest", cache_policy=NO_CACHE)
def ingest(request: Request) -> Inputs:
    return read_inputs(request)


@task(name="build front end", cache_policy=NO_CACHE)
def build_frontend(corpus: Path, settings: Settings) -> Path:
    """Recognise the language, and load the rules, lists and other resources."""
    folder = store.stage("frontend", corpus, settings_digest(replace(settings, options={})))
    return store.cached(
        folder, lambda draft: storage.save(Frontend.build(Corpus.load(corpus), settings), draft)
    )


@task(name="tag with rules", cache_policy=NO_CACHE)
def run_bases(frontend: Path, corpus: Path, settings: Settings) -> Path:
    """Tokenise, and add the output of the rules and any other base tagger to the tokens."""
    loaded = Corpus.load(corpus)

    def make(draft: Path) -> None:
        _load(frontend, settings).run_bases(loaded, training=True).save(draft)

    return store.cached(store.stage("bases", frontend, corpus, Bases.digest(settings, loaded)), make)


@task(name="extract features", cache_policy=NO_CACHE)
def extract_features(frontend: Path, tagged: Path, settings: Settings, training: bool) -> Path:
    """The features of the training corpus come with those of any unlabelled text."""

    def make(draft: Path) -> None:
        loaded, corpus = _load(frontend, settings), Corpus.load(tagged)
        (loaded.extract_for_training(corpus, settings) if training else loaded.extract(corpus)).save(draft)

    return store.cached(store.stage("features", tagged, training), make)


@task(name="split into folds", cache_policy=NO_CACHE)
def split(corpus: Path, folds: int, seed: int) -> Path:
    """``documents.parquet``: each document's id, fingerprint and fold, which is -1 without folds."""

    def make(draft: Path) -> None:
        loaded = Corpus.load(corpus)
        fold = to_arrow(assign_folds(loaded, folds, seed)) if folds else pa.repeat(-1, len(loaded))
        columns = {"id": loaded.documents["id"], "fingerprint": to_arrow(loaded.fingerprints), "fold": fold}
        pq.write_table(pa.table(columns), draft / "documents.parquet")

    return store.cached(store.stage("folds", corpus, folds, seed), make)


@task(name="check corpus", cache_policy=NO_CACHE)
def describe(frontend: Path, features: Path, folds: Path, test: Path | None) -> Path:
    """``facts.json``: the corpus's size and language, what is wrong with it, and how much text repeats."""

    def make(draft: Path) -> None:
        corpus, fold = Corpus.load(features), read_folds(folds)
        held_out = Corpus.load(test) if test else None
        facts = {
            "lang": storage.load(frontend).lang,
            "documents": len(corpus),
            "sentences": len(corpus.sentence_edges) - 1,
            "tokens": len(corpus.tokens),
            "entities": len(corpus.spans),
            "labels": corpus.labels,
            "warnings": health.warnings(corpus, held_out),
            "seen_in_training": {
                "cv": seen_share_across_folds(corpus, fold) if fold[0] >= 0 else None,
                "test": None if held_out is None else seen_share(held_out, corpus),
            },
        }
        (draft / "facts.json").write_text(json.dumps(facts))

    return store.cached(store.stage("facts", features, folds, test), make)


def read_folds(folds: Path) -> Array:
    return to_numpy(pq.ParquetFile(folds / "documents.parquet").read(["fold"])["fold"])


def _load(frontend: Path, settings: Settings) -> Frontend:
    # A stored front end never calls a Python function until it is named again.
    stored: Frontend = storage.load(frontend)
    return stored.supplied(settings.base)
