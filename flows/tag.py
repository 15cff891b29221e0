"""The tag flow: any amount of input, in shards, on local processes or a Dask cluster."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from nerc.batch import Summary, TagJob, run_job
from nerc.batch.shards import Work
from nerc.errors import UserError
from nerc.flows.recovery import supervised
from nerc.flows.workers import Workers
from nerc.tasks import workspace
from nerc.tasks.locate import locate_model
from nerc.tasks.tagging import tag_shard

log = logging.getLogger(__name__)
# Shards are handed out in waves, so that the copies in the workspace stay few.
SHARDS_PER_WAVE = 64


@flow(name="tag", persist_result=False)
def tag(
    model: str,
    input: str | list[str],
    output: str,
    to: str | None = None,
    min_score: float | None = None,
    base: str | list[str] | None = None,
    rejects: str | None = None,
    reading: dict[str, Any] | None = None,
    workers: int | None = None,
    dask: str | None = None,
) -> dict[str, Any]:
    """Tag files with one version of a model. The parameters are those of `nerc tag`.

    The run fails if any record was malformed; the output is then complete but for those.
    """
    if "-" in (output, *([input] if isinstance(input, str) else input)):
        raise UserError("A deployment has no standard input or output. Name files.")
    base = [base] if isinstance(base, str) else base
    with supervised():
        job = TagJob.of(
            *locate_model(model),
            input,
            output,
            to=to,
            min_score=min_score,
            base=base,
            rejects=rejects,
            reading=reading,
        )
        summary = _run(job, workers, dask, _progress_log())
        if summary.rejected:
            raise UserError(
                f"{output} is written, but for {summary.rejected:,} malformed records: see {job.rejects}."
            )
    counts = {name: getattr(summary, name) for name in ("documents", "entities", "shards", "reused")}
    return {"output": output, "model_version": job.tagging.output.job.model_version, **counts}


def tag_from_command(job: TagJob, dask: str, progress: Callable[[Summary], None]) -> Summary:
    """A run of the same name for a job that the command has checked, which may read standard input."""

    @flow(name="tag", persist_result=False)
    def run() -> Summary:
        with supervised():
            return _run(job, None, dask, progress)

    return run()


def _run(job: TagJob, workers: int | None, dask: str | None, progress: Callable[[Summary], None]) -> Summary:
    version = job.tagging.output.job.model_version
    log.info("Tagging %d files with %s", len(job.files), version)
    with Workers(workers, dask) as pool:
        runner = partial(_in_waves, pool=pool)
        summary = run_job(job, workers, runner=runner, shared=workspace.home() / "tagging", progress=progress)
    for warning in summary.warnings:
        log.warning(warning)
    rows = {
        "Documents": summary.documents,
        "Entities": summary.entities,
        "Rejected records": summary.rejected,
        "Shards": summary.shards,
        "Shards from an earlier run": summary.reused,
    }
    table = "".join(f"| {name} | {count:,} |\n" for name, count in rows.items())
    create_markdown_artifact(
        f"| Model | `{str(version).replace('`', '')}` |\n|---|---|\n{table}", key="tagging"
    )
    return summary


def _in_waves(works: Iterator[Work], pool: Workers) -> Generator[Work, None, None]:
    while wave := [_set_down(work) for work in islice(works, max(SHARDS_PER_WAVE, 8 * pool.count))]:
        calls = [{"shard": w.result.with_suffix(".shard"), "result": w.result} for w in wave if not w.reused]
        for position, _ in pool.run(tag_shard, calls) if calls else ():
            calls[position]["shard"].unlink()
        yield from wave


def _set_down(work: Work) -> Work:
    if not work.reused:
        work.result.with_suffix(".shard").write_bytes(work.payload)
    return replace(work, payload=b"")


def _progress_log() -> Callable[[Summary], None]:
    last = time.monotonic()

    def progress(summary: Summary) -> None:
        nonlocal last
        if time.monotonic() - last >= 10:
            last = time.monotonic()
            log.info("Tagged %s documents", f"{summary.documents:,}")

    return progress
