"""Closing the runs of processes that were killed, which Prefect would show as running for ever."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed, State

from nerc.tasks import workspace

_UNFINISHED = {"type": {"any_": ["PENDING", "RUNNING"]}}
_own_runs: list[str] = []


class TaskRunCounts(NamedTuple):
    all: int
    unfinished: int


@contextmanager
def supervised() -> Iterator[None]:
    """The body of a flow. If its process is killed, the next session marks the run as crashed."""
    run_id = str(flow_run.id)
    _own_runs.append(run_id)
    with workspace.alive("flow", run_id):
        yield


def close_abandoned_runs() -> None:
    for run_id in workspace.abandoned("flow"):
        close_run(run_id)


def close_unclaimed_runs() -> None:
    """Close the runs that a dead runner had taken up, but whose flows had not yet started."""
    chosen = {"state": _UNFINISHED, "deployment_id": {"is_null_": False}}
    with get_client(sync_client=True) as client:
        runs = client.request("POST", "/flow_runs/filter", json={"flow_runs": chosen}).json()
    for run_id in {run["id"] for run in runs}.difference(workspace.in_progress("flow")):
        close_run(run_id)


def close_run(run_id: str) -> None:
    """Mark a flow run, and those of its tasks that never ended, as crashed."""
    state: State[None] = Crashed(message="Its process was killed. Finished stages are kept for the next run.")
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        run = client.read_flow_run(UUID(run_id))
        if not (run.state and run.state.is_final()):
            client.set_flow_run_state(run.id, state, force=True)
    close_task_runs([run_id])


def close_task_runs(flow_run_ids: list[str], task_run_ids: list[str] | None = None) -> None:
    """Mark the unfinished tasks of these flow runs, or only those named, as crashed."""
    chosen = {"flow_run_id": {"any_": flow_run_ids}, "state": _UNFINISHED, "id": {"any_": task_run_ids}}
    with get_client(sync_client=True) as client:
        for task_run in client.request("POST", "/task_runs/filter", json={"task_runs": chosen}).json():
            client.set_task_run_state(task_run["id"], Crashed(message="Its process ended."), force=True)


def count_task_runs() -> TaskRunCounts:
    """How many tasks of this process's flow runs the server has recorded."""
    own = {"flow_run_id": {"any_": _own_runs}}
    with get_client(sync_client=True) as client:
        return TaskRunCounts(
            *(
                client.request("POST", "/task_runs/count", json={"task_runs": chosen}).json()
                for chosen in (own, {**own, "state": _UNFINISHED})
            )
        )
