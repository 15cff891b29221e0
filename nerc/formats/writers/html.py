"""A page of highlighted text."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.formats.notes import Notes
from nerc.formats.writers.job import Job, as_pieces


def render(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    from nerc.review.highlight import documents_html

    return as_pieces(strings([documents_html(corpus)]))


def join(tables: Callable[[], Iterable[pa.Table]], path: Path, job: Job) -> None:
    from nerc.review.highlight import PAGE_END, page_start

    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(page_start(f"Tagged by {job.model_version}" if job.model_version else "Annotations"))
        for table in tables():
            file.writelines(table["piece"].to_pylist())
        file.write(PAGE_END)
