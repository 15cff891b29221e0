"""A brat folder: NAME.txt and NAME.ann for each document, and the annotation.conf that lists the types."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.formats.notes import Notes, shown
from nerc.formats.writers.job import Job, spans_by_document

# brat has a fragment for each line that a span touches.
_FRAGMENT = re.compile(r"\S(?:[^\t-\r\x1c-\x1e\x85\u2028\u2029]*\S)?")


def render(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    types = {label: re.sub(r"\s", "_", label) for label in corpus.labels}
    respelled = [label for label, name in types.items() if name != label]
    notes.add("respelled", map(shown, respelled), len(respelled))
    files = []
    for text, spans in zip(corpus.documents["text"].to_pylist(), spans_by_document(corpus)):
        lines = []
        for number, (start, end, label) in enumerate(spans, 1):
            fragments = list(_FRAGMENT.finditer(text, start, end))
            offsets = ";".join(f"{found.start()} {found.end()}" for found in fragments)
            lines.append(
                f"T{number}\t{types[label]} {offsets}\t{' '.join(found[0] for found in fragments)}\n"
            )
        files.append("".join(lines))
    return corpus.documents.select(["id", "text"]).append_column("annotations", strings(files))


def join(tables: Callable[[], Iterable[pa.Table]], folder: Path, job: Job) -> None:
    folder.mkdir()
    used: dict[str, int] = {}
    types: set[str] = set()
    for table in tables():
        for id, text, annotations in zip(*(column.to_pylist() for column in table.columns)):
            # An id is the user's text, and must not name a path outside the folder.
            stem = re.sub(r"[^\w.-]|^\.", "_", id).encode()[:150].decode(errors="ignore") or "_"
            used[stem.casefold()] = count = used.get(stem.casefold(), 0) + 1
            name = stem if count == 1 else f"{stem}~{count}"
            (folder / f"{name}.txt").write_bytes(text.encode())
            (folder / f"{name}.ann").write_bytes(annotations.encode())
            types.update(re.findall(r"(?m)^T\d+\t(\S+)", annotations))
    version = "" if job.model_version is None else f"# Tagged by {' '.join(job.model_version.split())}\n"
    sections = ["[entities]", *sorted(types), "[relations]", "[events]", "[attributes]"]
    (folder / "annotation.conf").write_text(version + "\n".join(sections) + "\n", "utf-8")
