"""Reading a run's inputs into the store, and refusing bad ones. None of it needs a server."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from nerc import formats
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.evaluation.folds import assign_folds
from nerc.features.bases import Bases
from nerc.models.catalog import check_models
from nerc.models.model import check_destination
from nerc.models.training import check_trainable
from nerc.rules.gazetteers import read_gazetteers
from nerc.settings import Settings
from nerc.tasks import store
from nerc.tasks.digests import digest, files_digest, settings_digest
from nerc.tasks.request import Request


@dataclass(frozen=True)
class Inputs:
    """The stages that hold the corpus and the test set, and digests of their files alone."""

    corpus: Path
    test: Path | None
    corpus_digest: str
    test_digest: str | None
    settings: Settings


def read_inputs(request: Request) -> Inputs:
    """Ingest the corpora, and raise a UserError for any mistake that can be seen before training."""
    settings = _with_model_folders(request.settings)
    Bases.check(settings)
    read_gazetteers(settings.gazetteer)
    for path in filter(None, (settings.unlabelled, settings.pos_corpus)):
        if not (path.startswith("spacy:") or Path(path).exists()):
            raise UserError(f"There is no file or folder {path}.")
    known = [field.name for field in fields(formats.ReadOptions)]
    for key in request.reading.keys() - known:
        raise UserError(f"Unknown reading option {key!r}. They are: {', '.join(known)}.")
    if request.export:
        check_destination(Path(request.export))
    if request.bootstraps:
        folder, corpus_digest = label_with_rules(settings)
        settings = replace(settings, unlabelled=None)  # It is the corpus now.
    else:
        folder, corpus_digest = ingest(request.paths, request.reading)
    corpus = Corpus.load(folder)
    check_trainable(corpus, settings)
    if request.folds:
        assign_folds(corpus, request.folds, settings.seed)
    test, test_digest = ingest(request.test, request.reading) if request.test else (None, None)
    if test and not len(Corpus.load(test).spans):
        raise UserError(f"The test set {', '.join(request.test)} has no entities to score against.")
    check_models(request.models, settings)
    return Inputs(folder, test, corpus_digest, test_digest, settings)


def training_digest(request: Request, inputs: Inputs) -> str:
    """Equal for two runs with the same data and settings, whatever the version of the code."""
    settings = settings_digest(inputs.settings)
    return digest(inputs.corpus_digest, inputs.test_digest, settings, request.models, request.folds)


def label_with_rules(settings: Settings) -> tuple[Path, str]:
    """Like ``ingest``, for the unlabelled text with the rules' entities."""
    from nerc.models.bootstrap import rule_labelled

    content = settings_digest(replace(settings, options={}))
    return store.cached(
        store.stage("corpus", content), lambda draft: rule_labelled(settings).save(draft)
    ), content


def ingest(paths: list[str], reading: dict[str, Any]) -> tuple[Path, str]:
    """The stage that holds a corpus as Parquet, and a digest of its files and how they are read."""

    def content() -> str:
        return digest(files_digest(formats.source_files(paths)), reading)

    def make(draft: Path) -> None:
        formats.read(paths, **reading).save(draft)
        if content() != before:
            raise UserError(f"{', '.join(paths)} changed while it was being read. Run the command again.")

    before = content()
    # Documents remember the file that they came from, so the paths count too.
    files = [str(path) for path in formats.source_files(paths)]
    return store.cached(store.stage("corpus", before, files), make), before


def _with_model_folders(settings: Settings) -> Settings:
    """The library knows no registry, so a base that is a registered model becomes its folder."""

    def locate(spec: str) -> str:
        if not Bases.is_model(spec) or os.sep in spec:
            return spec
        from nerc.tasks.registry import resolve_model

        try:
            return str(resolve_model(spec).folder)
        except UserError as error:
            raise UserError(
                f"--base {spec} is not rules, none, spacy:PIPELINE, hf:MODEL, python:module:function, "
                f"column:N or file:PATH, so it was taken for a model. {error}"
            ) from error

    return replace(settings, base=tuple(map(locate, settings.base)))
