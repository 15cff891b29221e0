"""The reproduce flow: a paper's tables, with our figures beside the published ones."""

import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from nerc.flows.recovery import supervised
from nerc.flows.train import Strings, prepare, worker_count
from nerc.flows.workers import Workers
from nerc.tasks.inputs import ingest
from nerc.tasks.papers import check, plan
from nerc.tasks.preparation import extract_features, run_bases
from nerc.tasks.reproduction import Experiment, log_tables, make_tables, run_experiment
from nerc.tasks.tracking import check_reachable

log = logging.getLogger(__name__)


@flow(name="reproduce", persist_result=False)
def reproduce(
    paper: str,
    corpus: str | list[str],
    dev: str | None = None,
    test: str | None = None,
    lang: str | None = None,
    folds: int | None = None,
    base: Strings = None,
    gazetteer: Strings = None,
    pos_corpus: str | None = None,
    seed: int | None = None,
    reading: dict[str, Any] | None = None,
    config: str | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
    """Run the experiments of `petasis` or `solorio` on a corpus, and log the tables.

    The parameters are the flags of `nerc reproduce`.
    """
    request, paths = plan(**locals())
    with supervised():
        check_reachable()
        check(paper, request, paths)
        prepared, held_out = prepare(request), {}
        frontend, settings = prepared.frontend, prepared.inputs.settings
        for part, path in paths.items():
            log.info("The %s set is %s.", part, path, extra={"keep": True})
            tagged = run_bases(frontend, ingest([path], request.reading)[0], settings)
            held_out[part] = extract_features(frontend, tagged, settings, False)
        settings = replace(settings, lang=prepared.facts["lang"])
        whole = Experiment(paper, prepared.features, settings, prepared.folds, None, held_out)
        experiments = [replace(whole, fold=fold, held_out={}) for fold in range(request.folds)]
        count = worker_count(request, prepared)
        results = _run([*experiments, whole] if held_out else experiments, count)
        report = make_tables(paper, results)
        params = {**asdict(settings), **paths, "corpus": request.corpus, "folds": request.folds}
        params["digest"] = prepared.inputs.corpus_digest
        run_id = log_tables(paper, request.name, report, params, results[0])
        create_markdown_artifact(report.markdown(), key=paper, description=f"Reproduced on {request.name}")
        return {"run_id": run_id, "paper": paper, **asdict(report)}


def _run(experiments: list[Experiment], count: int | None) -> list[Path]:
    results: dict[int, Path] = {}
    log.info("Running the experiments", extra={"progress": (0, len(experiments))})
    with Workers(count, preload=["nerc.tasks.reproduction"]) as workers:
        for position, folder in workers.run(run_experiment, [{"experiment": e} for e in experiments]):
            results[position] = folder
            log.info("Ran %s", experiments[position], extra={"progress": (len(results), len(experiments))})
    return [results[position] for position in sorted(results)]
