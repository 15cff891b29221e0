"""A whole tagging job: shards in, one output and its rejects out."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from nerc.atomic import atomic
from nerc.batch.job import Tagged, TagJob, tag_shard
from nerc.batch.shards import Work, code_stamp, read_result, shards
from nerc.corpus import span_table
from nerc.errors import UserError
from nerc.formats.notes import Notes, messages, place
from nerc.formats.reading import Piece, empty_corpus

# Does each work that is not ``reused``, and yields all of them in order.
Runner = Callable[[Iterator[Work]], Generator[Work, None, None]]


class _NothingRead(UserError):
    """Every record was rejected, so the fault is the job's, and no shard is worth keeping."""


@dataclass
class Summary:
    """What a job has done so far. ``reused`` counts the shards that an earlier run had finished."""

    documents: int = 0
    entities: int = 0
    rejected: int = 0
    shards: int = 0
    reused: int = 0
    input_bytes: int = 0
    notes: Notes = field(default_factory=Notes)
    first_reject: str = ""

    @property
    def warnings(self) -> list[str]:
        return messages(self.notes.findings)


def run_job(
    job: TagJob,
    workers: int | None = None,
    *,
    runner: Runner | None = None,
    shared: Path | None = None,
    progress: Callable[[Summary], None] = lambda summary: None,
) -> Summary:
    """Tag the job's input, and write its output and any rejects.

    Parameters
    ----------
    workers : int, optional
        Local processes; one per core by default. An input of one shard needs none.
    runner : callable, optional
        Runs the shards elsewhere, in place of local processes.
    shared : Path, optional
        A folder that the runner's workers can reach, for unfinished work; by default beside the output.
    progress : callable
        Called after each shard.
    """
    if workers is not None and workers < 1:
        raise UserError(f"--workers must be 1 or more, not {workers}.")
    output, remaining = job.tagging.output, shards(job)
    first = list(islice(remaining, 2))
    with ExitStack() as stack:
        tally = _Tally(job, stack, progress)
        if len(first) < 2 and runner is None:
            tables = list(tally.tables([tag_shard(job.tagging, shard) for shard in first]))
            output.join(lambda: tables)
        else:
            folder = stack.enter_context(_work_folder(job, shared))
            runner = runner or _local_runner(workers)
            done = stack.enter_context(closing(runner(_works(job, chain(first, remaining), folder))))
            del first
            _join(job, done, tally, None if shared or output.is_stream else folder / "draft")
        tally.finish()
    return tally.summary


def _local_runner(workers: int | None) -> Runner:
    from nerc.batch.pool import in_processes

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return partial(in_processes, workers=workers or cores)


def _works(job: TagJob, shards: Iterable[list[Piece]], folder: Path) -> Iterator[Work]:
    # What a base that is named at tagging time will say cannot be known, so its shards are never reused.
    salt = os.urandom(16) if job.tagging.base else code_stamp()
    return (Work.of(job.tagging, shard, number, folder, salt) for number, shard in enumerate(shards))


def _join(job: TagJob, done: Iterator[Work], tally: "_Tally", draft: Path | None) -> None:
    """Write the shards as they finish. A writer that needs a second pass gets them from disk."""
    output, finished = job.tagging.output, []

    def results() -> Iterator[Tagged]:
        for work in done:
            tally.summary.reused += work.reused
            tally.summary.input_bytes += work.size
            yield read_result(work.result)
            if output.is_stream:
                work.result.unlink()
            else:
                finished.append(work.result)

    def tables() -> Iterator[pa.Table]:
        if finished:
            return (table for path in finished for table in read_result(path).tables)
        return tally.tables(results())

    if draft is None:
        return output.join(tables)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        output.join(tables, draft / "output")
        (draft / "output").replace(output.path.resolve())
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class _Tally:
    """Adds up the shards' results, and sets their rejects aside."""

    def __init__(self, job: TagJob, stack: ExitStack, progress: Callable[[Summary], None]) -> None:
        self.job, self.stack, self.progress = job, stack, progress
        self.summary = Summary()
        self.rejects: IO[bytes] | None = None

    def tables(self, results: Iterable[Tagged]) -> Iterator[pa.Table]:
        """The results' tables; for an input without documents, one empty table, which gives the schema."""
        summary = self.summary
        for result in results:
            summary.documents += result.documents
            summary.entities += result.entities
            summary.shards += 1
            summary.notes.merge(result.findings)
            for reject in result.rejects:
                self._reject(reject)
            yield from result.tables
            self.progress(summary)
        if summary.rejected and not summary.documents:
            raise _NothingRead(f"{summary.first_reject} No record could be read, of {summary.rejected:,}.")
        if not summary.documents:
            yield self.job.tagging.output.render(empty_corpus().with_spans(span_table(score=())), Notes())

    def _reject(self, reject: dict[str, object]) -> None:
        if self.rejects is None:
            self.rejects = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self.summary.first_reject = (
                f"{place(str(reject['source']), int(str(reject['line'])))}: {reject['reason']}"
            )
        self.summary.rejected += 1
        self.rejects.write(json.dumps(reject).encode() + b"\n")

    def finish(self) -> None:
        """Put the rejects in place, or remove those that an earlier job left beside this output."""
        path = self.job.rejects
        if self.rejects is not None:
            self.rejects.seek(0)
            with ExitStack() as stack:
                special = path.exists() and not path.is_file()
                target = path if special else stack.enter_context(atomic(path))
                shutil.copyfileobj(self.rejects, stack.enter_context(target.open("wb")))
        elif path.name == f"{self.job.tagging.output.path.name}.rejects.jsonl":
            path.unlink(missing_ok=True)


@contextmanager
def _work_folder(job: TagJob, shared: Path | None) -> Iterator[Path]:
    """A folder for this output alone. It is kept if the job fails, unless the output was a stream."""
    from filelock import FileLock, Timeout

    output = job.tagging.output
    target = output.path.resolve()
    if shared:
        shared.mkdir(parents=True, exist_ok=True)
    if output.is_stream:
        with tempfile.TemporaryDirectory(prefix="nerc-tag-", dir=shared) as name:
            yield Path(name)
        return
    folder = target.with_name(f".{target.name[:200]}.shards")
    if shared:
        folder = shared / hashlib.sha256(os.fsencode(target)).hexdigest()[:24]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        # The workers of a job that was just killed hold its lock for a moment longer.
        lock = FileLock(folder / "lock").acquire(timeout=3)
    except Timeout:
        raise UserError(
            f"Another job is writing {output.path}. Wait for it, or name another output."
        ) from None
    with lock:
        try:
            yield folder
        except BaseException as error:
            if isinstance(error, _NothingRead) or not any(folder.glob("*.arrows")):
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)
