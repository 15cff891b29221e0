"""nerc tag MODEL [INPUT...] [-o OUTPUT]"""

import argparse
import signal
import sys
import time
from typing import TYPE_CHECKING

from nerc.cli.reading import add_reading_arguments, add_writing_arguments, reading_options

if TYPE_CHECKING:
    from nerc.batch import Summary, TagJob

SOME_REJECTED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an exported folder, NAME or NAME@alias")
    add("input", nargs="*", metavar="INPUT", help="files, folders or globs (default: standard input)")
    add(
        "-o",
        "--output",
        default="-",
        help="its extension picks the format (default: JSONL on standard output)",
    )
    add_writing_arguments(parser)
    add("--min-score", type=float, metavar="P", help="leave out entities that score below this, from 0 to 1")
    add("--base", action="append", metavar="SPEC", help="a base tagger that the model needs; may be repeated")
    add("--rejects", metavar="FILE", help="where malformed records go (default: OUTPUT.rejects.jsonl)")
    add("--workers", type=int, metavar="N", help="processes (default: one per core)")
    add("--dask", metavar="ADDRESS", help="run the shards on a Dask cluster that shares the workspace")
    add_reading_arguments(parser)
    parser.epilog = f"The exit status is {SOME_REJECTED} if the output is complete but for malformed records."


def run(args: argparse.Namespace) -> int:
    from nerc.batch import TagJob, run_job
    from nerc.tasks.locate import locate_model

    job = TagJob.of(
        *locate_model(args.model),
        args.input or "-",
        args.output,
        to=args.to,
        min_score=args.min_score,
        base=args.base,
        rejects=args.rejects,
        reading=reading_options(args),
    )
    if not args.input and sys.stdin.isatty():
        print("Type or paste the text, then press Ctrl-D.", file=sys.stderr)
    progress = _Progress(job)
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        summary = (
            _on_dask(job, args.dask, progress) if args.dask else run_job(job, args.workers, progress=progress)
        )
    finally:
        signal.signal(signal.SIGTERM, before)
        progress.clear()
    _report(job, summary)
    return SOME_REJECTED if summary.rejected else 0


def _on_dask(job: "TagJob", address: str, progress: "_Progress") -> "Summary":
    from nerc.flows.session import prefect_session

    with prefect_session():
        from nerc.flows.tag import tag_from_command

        return tag_from_command(job, address, progress)


class _Progress:
    """One line that is rewritten on a terminal, and a line every ten seconds elsewhere."""

    def __init__(self, job: "TagJob") -> None:
        self.total, self.shown = job.input_bytes, False
        self.live = sys.stderr.isatty() and not (job.tagging.output.is_stream and sys.stdout.isatty())
        self.start = self.last = time.monotonic()

    def __call__(self, summary: "Summary") -> None:
        now = time.monotonic()
        if not summary.input_bytes or not (self.live or now - self.last >= 10):
            return
        share = f"{min(summary.input_bytes / self.total, 1):.0%}, " if self.total else ""
        line = f"Tagging: {share}{summary.documents:,} documents in {now - self.start:.0f} s"
        print(f"\r{line}" if self.live else line, end="" if self.live else "\n", file=sys.stderr, flush=True)
        self.last, self.shown = now, True

    def clear(self) -> None:
        if self.live and self.shown:
            print("\r\x1b[K", end="", file=sys.stderr)


def _report(job: "TagJob", summary: "Summary") -> None:
    output = job.tagging.output
    lines = [f"Warning: {warning}" for warning in summary.warnings]
    if summary.reused:
        lines.append(f"Resumed: {summary.reused:,} of {summary.shards:,} shards were done already.")
    if not output.is_stream:
        counts = f"{summary.entities:,} entities in {summary.documents:,} documents"
        lines.append(f"Found {counts} with {output.job.model_version}, and wrote {output.path}.")
    if summary.rejected:
        records = f"{summary.rejected:,} malformed record{'s' * (summary.rejected > 1)}"
        lines.append(f"Rejected {records}, listed in {job.rejects}. The first: {summary.first_reject}")
    for line in lines:
        print(line, file=sys.stderr)
