"""The deployments, and the runner that carries out their runs: ``python -m nerc.flows.deployments``."""

import asyncio
import importlib
from contextlib import suppress
from typing import Any
from uuid import uuid4

from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from nerc.tasks import workspace

# Each is a module of this package with a flow of the same name, which is deployed as NAME/default.
FLOWS = ("train", "retrain", "tag")
POLL_SECONDS = 2


def deployment(flow: str, name: str = "default", **options: Any) -> RunnerDeployment:
    # By module, because the default is a path that breaks once the package is installed.
    found = getattr(importlib.import_module(f"nerc.flows.{flow}"), flow)
    return found.to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)


def deployments() -> list[RunnerDeployment]:
    """Everything that ``nerc serve`` offers."""
    return [deployment(flow) for flow in FLOWS]


def main() -> None:
    runner = Runner(name="nerc", query_seconds=POLL_SECONDS, prefetch_seconds=POLL_SECONDS)
    for offered in deployments():
        runner.add_deployment(offered)
    # The mark tells nerc serve that the deployments can be run.
    with workspace.alive("runner", uuid4().hex), suppress(KeyboardInterrupt, TerminationSignal):
        asyncio.run(runner.start())


if __name__ == "__main__":
    main()
