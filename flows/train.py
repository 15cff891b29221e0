"""The train flow: from a corpus to a registered tagger. ``compare`` and ``publish`` serve retraining too."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from nerc.flows.curve import learning_curve
from nerc.flows.recovery import supervised
from nerc.flows.workers import Workers
from nerc.models.model import load
from nerc.tasks import store
from nerc.tasks.comparison import Prepared, Trial, assemble_model, choose, choose_unscored, score_model
from nerc.tasks.digests import code_digest
from nerc.tasks.evidence import collect_evidence, draw_plots
from nerc.tasks.fitting import Fit, plan_folds, plan_refits, slowest_first, train_models
from nerc.tasks.preparation import build_frontend, describe, extract_features, ingest, run_bases, split
from nerc.tasks.report import write_report
from nerc.tasks.request import Request
from nerc.tasks.summary import RULES_ONLY, markdown

log = logging.getLogger(__name__)
Strings = str | list[str] | None
# Below this, starting worker processes takes longer than all the training.
FEW_TOKENS = 10_000
WORKER_MODULES = ("nerc.flows.train", "nerc.learners.phrases.catalog", "nerc.learners.sequence.catalog")


@flow(name="train", persist_result=False)
def train(
    corpus: Strings = None,
    test: Strings = None,
    lang: str | None = None,
    models: Strings = None,
    folds: int | None = None,
    name: str | None = None,
    base: Strings = None,
    gazetteer: Strings = None,
    vectors: str | None = None,
    encoder: str | None = None,
    unlabelled: str | None = None,
    pos_corpus: str | None = None,
    seed: int | None = None,
    learning_curve: bool | None = None,
    reading: dict[str, Any] | None = None,
    options: dict[str, Any] | None = None,
    export: str | None = None,
    config: str | None = None,
    workers: int | None = None,
    dask: str | None = None,
) -> dict[str, Any]:
    """Compare models by cross-validation, refit the best on the whole corpus, and register it.

    The parameters are the flags of `nerc train`. One left empty comes from `config`, or takes its default.
    """
    request = Request.from_options(**locals())
    # Workers unpickle this flow, so importing MLflow at the top would cost each a second and 100 MB.
    from nerc.tasks.tracking import check_reachable

    with supervised():
        check_reachable()
        return publish(compare(request))


def compare(request: Request) -> Trial:
    """Train and score every model, and assemble the best. Call it inside a flow."""
    started = time.time()
    prepared = prepare(request)
    with workers_for(request, prepared) as workers:
        features, settings = prepared.features, prepared.inputs.settings
        models = request.models if request.folds or request.test else [choose_unscored(request.models)]
        fits = plan_folds(models, features, settings, prepared.folds, request.folds)
        refits = plan_refits(models, features, settings, prepared.test)
        # Refitting the favourite beside the folds spares a last round in which one core works alone.
        favourite = "ensemble" if "ensemble" in models else choose_unscored(models)
        fits += [fit for fit in refits if prepared.test or favourite in fit.models]
        run_fits(fits, workers)
        results = {m: score_model(m, [fit for fit in fits if m in fit.models], prepared) for m in models}
        best = choose(results)
        if results[best].fit.fold is not None:
            [refit] = plan_refits([best], features, settings, None)
            run_fits([refit], workers)
            fits.append(refit)
            results[best] = replace(results[best], fit=refit)
        curve = learning_curve(best, prepared, request.folds, workers) if request.learning_curve else None
    model = assemble_model(best, results[best], prepared)
    return Trial(request, prepared, results, best, model, fits, curve, started)


def prepare(request: Request) -> Prepared:
    inputs = ingest(request)
    log.info("Tagging with the base taggers, and extracting features")
    settings = inputs.settings
    frontend = build_frontend(inputs.corpus, settings)
    features = extract_features(frontend, run_bases(frontend, inputs.corpus, settings), settings, True)
    test = inputs.test and extract_features(
        frontend, run_bases(frontend, inputs.test, settings), settings, False
    )
    folds = split(inputs.corpus, request.folds, settings.seed)
    facts = json.loads((describe(frontend, features, folds, test) / "facts.json").read_bytes())
    log.info(
        "{tokens:,} tokens in {sentences:,} sentences, with {entities:,} entities".format_map(facts)
        + f" of {len(facts['labels'])} type{'s' * (len(facts['labels']) != 1)}. Language: {facts['lang']}"
        + ("." if settings.lang else ", recognised from the text."),
        extra={"keep": True},
    )
    for warning in facts["warnings"]:
        log.warning(warning)
    if request.bootstraps:
        facts["warnings"].insert(0, RULES_ONLY)  # For the report.
    return Prepared(inputs, frontend, features, test, folds, facts)


def worker_count(request: Request, prepared: Prepared) -> int | None:
    return request.workers or (1 if prepared.facts["tokens"] < FEW_TOKENS else None)


def workers_for(request: Request, prepared: Prepared) -> Workers:
    return Workers(worker_count(request, prepared), request.dask, preload=WORKER_MODULES)


def run_fits(fits: Sequence[Fit], workers: Workers) -> None:
    """Train whatever an earlier run has not finished."""
    missing = slowest_first([fit for fit in fits if not store.is_complete(fit.folder)])
    if done := len(fits) - len(missing):
        log.info("Reusing %d of %d fits from earlier runs.", done, len(fits), extra={"keep": True})
    if missing:
        what = missing[0] if len(fits) == 1 else f"{len(missing)} fits"
        log.info("Training %s", what, extra={"progress": (done, len(fits))})
    code = code_digest() if workers.dask else None
    for position, _ in workers.run(train_models, [{"fit": fit, "code": code} for fit in missing]):
        done += 1
        log.info("Trained %s", missing[position], extra={"progress": (done, len(fits))})


def publish(trial: Trial) -> dict[str, Any]:
    """Export the model if asked, log the comparison, and register the model."""
    from nerc.tasks.recording import record

    if trial.request.export:
        load(trial.model).save(trial.request.export)
    log.info("Writing the report")
    plots, files = draw_plots(trial.results, trial.prepared), [write_report(trial), collect_evidence(trial)]
    log.info("Logging to MLflow")
    summary = record(trial, plots, files)
    create_markdown_artifact(markdown(summary), key="scores", description=f"Scores of {trial.request.name}")
    return summary
