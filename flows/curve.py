"""The step of the train flow that ``--learning-curve`` adds."""

import logging
from pathlib import Path

from nerc.flows.workers import Workers
from nerc.review.curve import SHARES
from nerc.tasks.comparison import Prepared
from nerc.tasks.report import train_on_share

log = logging.getLogger(__name__)


def learning_curve(model: str, prepared: Prepared, folds: int, workers: Workers) -> list[Path]:
    """Cross-validate a model again on ever less training data. Returns a stage for each share and fold."""
    calls = [
        {"model": model, "prepared": prepared, "fold": fold, "share": share}
        for share in sorted(SHARES, reverse=True)
        for fold in range(folds)
    ]
    stages: list[Path] = []
    log.info("Measuring the learning curve", extra={"progress": (0, len(calls))})
    for _, stage in workers.run(train_on_share, calls):
        stages.append(stage)
        log.info("Measuring the learning curve", extra={"progress": (len(stages), len(calls))})
    return sorted(stages)
