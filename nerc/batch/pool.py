"""Running shards on this machine's cores, without an orchestrator."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pyarrow as pa

from nerc.batch.shards import Work, do_work
from nerc.errors import UserError

RESTARTS = 2


def in_processes(works: Iterator[Work], workers: int) -> Generator[Work, None, None]:
    """Do each work that is not done yet, and yield all in order. Only a few are read ahead."""
    if workers == 1:
        for work in works:
            if not work.reused:
                do_work(work.payload, work.result)
            yield work
        return
    waiting: deque[Work] = deque()
    for _ in range(RESTARTS + 1):
        try:
            yield from _in_one_pool(works, waiting, workers)
            return
        except BrokenProcessPool:
            continue
    raise UserError(
        f"A worker was killed {RESTARTS + 1} times, perhaps for lack of memory. Run the job again with fewer "
        "--workers; the finished shards are kept."
    )


def _in_one_pool(works: Iterator[Work], waiting: deque[Work], workers: int) -> Iterator[Work]:
    """``waiting`` holds the works taken and not yet yielded, for the next pool if this one breaks."""
    # A forked worker starts with the model loaded. Elsewhere than on Linux, forking is not safe.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _start_worker) as pool:

        def submit(work: Work) -> Future[None] | None:
            return None if work.reused else pool.submit(do_work, work.payload, work.result)

        try:
            futures = deque(map(submit, waiting))
            while True:
                while len(waiting) < 2 * workers + 1 and (work := next(works, None)):
                    waiting.append(work)
                    futures.append(submit(work))
                if not waiting:
                    return
                if future := futures.popleft():
                    future.result()
                yield waiting.popleft()
        except BaseException:
            # The pool would wait for the shards that are under way.
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _start_worker() -> None:
    """Use one core, leave Ctrl-C to the parent, and die with it."""
    pa.set_cpu_count(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
