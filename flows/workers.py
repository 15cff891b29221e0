"""Running tasks side by side: in local processes, or on a Dask cluster."""

import atexit
import gc
import importlib
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, Self

from prefect import Task
from prefect.runtime import flow_run
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from nerc.errors import UserError, import_extra
from nerc.flows.recovery import close_task_runs

log = logging.getLogger(__name__)
RESTARTS = 2


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def task_runner(
    workers: int | None = None, dask: str | None = None, preload: Sequence[str] = ()
) -> TaskRunner[Any]:
    """A runner on the Dask scheduler at that address, or else on local processes, one per core by default.

    Local processes import the modules in ``preload`` as they start.
    """
    if dask:
        runner = import_extra("prefect_dask", "dask").DaskTaskRunner
        return runner(address=dask, client_kwargs={"timeout": 15, "set_as_default": False})
    return ProcessPoolTaskRunner(
        max_workers=workers or available_cores(), initializer=_start_worker, initargs=(preload,)
    )


class Workers:
    """Runs batches of tasks, and replaces worker processes that die. Use it as a context manager.

    The processes start with the first batch that needs them. With one worker, tasks run in this process.
    """

    def __init__(
        self, workers: int | None = None, dask: str | None = None, preload: Sequence[str] = ()
    ) -> None:
        self.preload = preload
        self.count, self.dask = workers or available_cores(), dask
        self._runner: TaskRunner[Any] | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._stop(at_once=kind is not None)

    def run(self, task: Task[Any, Any], calls: Sequence[Mapping[str, Any]]) -> Iterator[tuple[int, Any]]:
        """Call a task with each set of keywords, starting in order. Yields (position, result) as each ends.

        A call may be repeated after a worker's death, so it must be safe to repeat.
        """
        waiting = dict(enumerate(calls))
        if not self.dask and (self.count == 1 or (len(calls) == 1 and self._runner is None)):
            yield from ((position, task(**call)) for position, call in waiting.items())
            return
        for restart in range(RESTARTS + 1):
            futures: dict[int, Any] = {}
            ended: SimpleQueue[int] = SimpleQueue()
            try:
                for position, call in waiting.items():
                    futures[position] = self._started().submit(task, dict(call))
                    futures[position].add_done_callback(lambda _, p=position, put=ended.put: put(p))
                while waiting:
                    position = ended.get()
                    result = futures[position].result()
                    del waiting[position]
                    yield position, result
                return
            except BrokenProcessPool as error:
                self._stop(at_once=True)
                if restart == RESTARTS:
                    raise UserError(
                        "Worker processes keep dying, most likely for lack of memory. Try --workers 1."
                    ) from error
                log.warning("A worker process died. Starting new ones for the unfinished tasks.")

    def _started(self) -> TaskRunner[Any]:
        if self._runner is None:
            self._others = set(multiprocessing.active_children())
            try:
                self._runner = self._stack.enter_context(task_runner(self.count, self.dask, self.preload))
                getattr(self._runner, "client", None)  # Dask connects on first use.
            except (OSError, ValueError) as error:
                if not self.dask or isinstance(error, UserError):
                    raise
                raise UserError(f"Cannot reach a Dask scheduler at {self.dask}: {error}") from error
        return self._runner

    def _stop(self, at_once: bool) -> None:
        if self._runner is None:
            return
        if at_once:  # The pool would wait for the tasks that are under way.
            for process in set(multiprocessing.active_children()) - self._others:
                process.kill()
        self._runner = None
        self._stack.close()
        if at_once and flow_run.id:
            close_task_runs([flow_run.id])


def _start_worker(preload: Sequence[str]) -> None:
    """Leave Ctrl-C to the flow's process, and die with that process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.captureWarnings(True)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    gc.disable()
    for module in preload:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    # Prefect's own handlers run first. Tearing the interpreter down would keep the flow waiting a second.
    atexit.register(os._exit, 0)
