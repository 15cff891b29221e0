"""``nerc serve``: start the Prefect and MLflow UIs and the deployments."""

import argparse
import signal
import sys
from contextlib import suppress
from typing import NoReturn

# Without it, MLflow opens its view for language-model traces, which shows none of our runs.
TRAINING_VIEW = "/#/experiments?workflowType=machine_learning"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prefect-port", type=int, default=4200, metavar="PORT", help="default: 4200")
    parser.add_argument("--mlflow-port", type=int, default=5000, metavar="PORT", help="default: 5000")


def run(args: argparse.Namespace) -> None:
    from nerc.flows.serve import serving
    from nerc.tasks import workspace

    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    print(f"Starting on the workspace {workspace.home()}", file=sys.stderr)
    with suppress(KeyboardInterrupt), serving(args.prefect_port, args.mlflow_port) as services:
        print(
            f"Prefect UI  {services.prefect_url}\n"
            f"MLflow UI   {services.mlflow_url}{TRAINING_VIEW}\n\n"
            "To start a run from another terminal:\n"
            f"  export PREFECT_API_URL={services.api_url}\n"
            "  prefect deployment run train/default --param corpus=/path/to/corpus --watch\n\n"
            "Ready. Ctrl-C stops everything.",
            flush=True,
        )
        services.watch()


def _stop(*_: object) -> NoReturn:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # A second signal would cut the clean-up short.
    raise KeyboardInterrupt
