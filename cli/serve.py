"""``nerc serve``: start the Prefect and MLflow UIs and the deployments."""

import argparse
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

# Without it, MLflow opens its view for language-model traces, which shows none of our runs.
TRAINING_VIEW = "?workflowType=machine_learning"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prefect-port", type=int, default=4200, metavar="PORT", help="default: 4200")
    parser.add_argument("--mlflow-port", type=int, default=5000, metavar="PORT", help="default: 5000")
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a TOML file of retraining schedules (default: as last time)",
    )


def run(args: argparse.Namespace) -> None:
    from nerc.flows.schedules import describe_schedules, read_schedules, replace_schedules
    from nerc.flows.serve import serving
    from nerc.tasks import workspace

    schedules = read_schedules(args.config) if args.config else None
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    print(f"Starting on the workspace {workspace.home()}", file=sys.stderr)
    with suppress(KeyboardInterrupt), serving(args.prefect_port, args.mlflow_port) as services:
        if schedules is not None:
            replace_schedules(schedules)
        print(
            f"Prefect UI  {services.prefect_url}\n"
            f"MLflow UI   {services.mlflow_url}{_mlflow_page()}\n"
            '            If it shows its GenAI view, click "Model training" at the top left.\n'
            f"{_schedule_lines(describe_schedules())}\n"
            "To start a run from another terminal:\n"
            f"  export PREFECT_API_URL={services.api_url}\n"
            "  prefect deployment run train/default --param corpus=/path/to/corpus --watch\n\n"
            "Ready. Ctrl-C stops everything.",
            flush=True,
        )
        services.watch()


def _mlflow_page() -> str:
    """The latest runs, since a click on an experiment would lose the view."""
    from nerc.tasks.tracking import latest_experiment

    latest = latest_experiment()
    return f"/#/experiments{f'/{latest}/runs' if latest else ''}{TRAINING_VIEW}"


def _schedule_lines(schedules: dict[str, str]) -> str:
    if not schedules:
        return ""
    from nerc.tasks.registry import names

    known = names()
    return "".join(
        f"Retraining  {name}: {when}{'' if name in known else '. No model has that name yet'}\n"
        for name, when in schedules.items()
    )


def _stop(*_: object) -> NoReturn:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # A second signal would cut the clean-up short.
    raise KeyboardInterrupt
