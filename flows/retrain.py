"""The retrain flow: train a challenger as the champion was trained, and promote it if it passes the gate."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from filelock import Timeout
from prefect import flow
from prefect.artifacts import create_markdown_artifact

from nerc.flows.recovery import supervised
from nerc.flows.train import Strings, compare, publish, run_fits, workers_for
from nerc.tasks import workspace
from nerc.tasks.digests import digest
from nerc.tasks.judging import Contest, judge
from nerc.tasks.retraining import Plan, conclude, headline, markdown, plan
from nerc.tasks.tracking import check_reachable

log = logging.getLogger(__name__)


@flow(name="retrain", persist_result=False)
def retrain(
    name: str,
    corpus: Strings = None,
    test: Strings = None,
    workers: int | None = None,
    dask: str | None = None,
) -> dict[str, Any]:
    """Train on the latest labels, and promote the result if it is better than the champion.

    The parameters are those of `nerc retrain`. What is left empty is as it was for the champion.
    """
    with supervised(), _one_at_a_time(name):
        check_reachable()
        planned = plan(name, corpus=corpus, test=test, workers=workers, dask=dask)
        result = planned.unchanged() or challenge(planned)
    log.info(headline(result))
    create_markdown_artifact(markdown(result), key="gate", description=f"Retraining: {result['outcome']}")
    return result


def challenge(planned: Plan) -> dict[str, Any]:
    request = planned.request
    trial = compare(request)
    log.info("Comparing %s with version %s", trial.best, planned.champion.version)
    contest = Contest(planned, trial)
    with workers_for(request, trial.prepared) as workers:
        run_fits([fit for fits in contest.fits.values() for fit in fits], workers)
    verdict = judge(contest)
    return conclude(planned.champion, publish(trial), verdict)


@contextmanager
def _one_at_a_time(name: str) -> Iterator[None]:
    """A second run of a name waits, and then starts from whichever champion the first one left."""
    lock = workspace.lock(f"retrain-{digest(name)}")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another retraining of %s to end.", name, extra={"keep": True})
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
