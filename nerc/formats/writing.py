"""Write a corpus, or the shards of a job, in the format that the output's name asks for."""

import gzip
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from nerc.arrays import string_buffers
from nerc.atomic import atomic
from nerc.corpus import Corpus
from nerc.corpus.spans import in_order
from nerc.errors import UserError
from nerc.formats.notes import Notes, messages
from nerc.formats.options import format_name
from nerc.formats.sources import STDIN, Paths, extension
from nerc.formats.writers import brat, columns, html, jsonl, muc, parquet
from nerc.formats.writers.job import Job

# Called once for each pass that a writer makes over the rendered shards.
Tables = Callable[[], Iterable[pa.Table]]


@dataclass(frozen=True)
class Writer:
    """``join`` makes a file or folder of the rendered tables. Without it they are text, put end to end.

    The text stands between ``opening`` and ``closing``, and loses its first ``skip`` bytes.
    """

    render: Callable[[Corpus, Job, Notes], pa.Table]
    extensions: tuple[str, ...]
    join: Callable[[Tables, Path, Job], None] | None = None
    opening: bytes = b""
    closing: bytes = b""
    skip: int = 0


WRITERS = {
    "doccano": Writer(jsonl.render_doccano, (".doccano", ".doccano.jsonl")),
    "jsonl": Writer(jsonl.render_jsonl, (".jsonl", ".ndjson")),
    "conll": Writer(columns.render, (".conll", ".iob", ".iob2", ".bio", ".tsv")),
    "parquet": Writer(parquet.render, (".parquet",), parquet.join),
    "muc": Writer(muc.render, (".sgml", ".sgm", ".muc")),
    "labelstudio": Writer(jsonl.render_label_studio, (".json",), opening=b"[", closing=b"\n]\n", skip=1),
    "brat": Writer(brat.render, (".brat",), brat.join),
    "html": Writer(html.render, (".html", ".htm"), html.join),
}


@dataclass(frozen=True)
class Output:
    """Where and how to write. A ``path`` of ``-`` is standard output."""

    path: Path
    format: str
    job: Job

    @classmethod
    def at(
        cls, path: str | os.PathLike[str], format: str | None = None, model_version: str | None = None
    ) -> "Output":
        """Choose the format, and refuse a place where writing would destroy something."""
        path = Path(path).expanduser()
        name = format_name(format) if format else _format_of(path)
        if name not in WRITERS:
            raise UserError(f"nerc cannot write {format!r}. Choose from {', '.join(sorted(WRITERS))}.")
        output = cls(path, name, Job(model_version, tabs=extension(path) == ".tsv"))
        if WRITERS[name].join and (output.is_stream or path.suffix == ".gz"):
            raise UserError(f"{name} needs a plain file or folder to write to. Name one with -o.")
        if name == "brat" and path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UserError(f"{path} exists and is not empty. Name a new or empty folder for the brat files.")
        if name != "brat" and path.is_dir():
            raise UserError(f"{path} is a folder. Name a file to write.")
        return output

    @property
    def is_stream(self) -> bool:
        """Standard output, a pipe or a device: written as it comes, and never replaced."""
        if self.path == STDIN or str(self.path).startswith(("/dev/std", "/dev/fd/")):
            return True
        return self.path.exists() and not (self.path.is_file() or self.path.is_dir())

    def refuse_to_replace(self, inputs: Iterable[Path]) -> None:
        if self.is_stream or not self.path.exists():
            return
        target = self.path.stat()
        for path in inputs:
            if os.path.samestat(target, os.fstat(0) if path == STDIN else path.stat()):
                raise UserError(
                    f"{self.path} is also an input, and would be overwritten. Name another output."
                )

    def reading_hints(self, inputs: Paths) -> dict[str, Any]:
        """What this output says about how text files are meant, as keywords of ``ReadOptions``."""
        given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        one_file = len(given) == 1 and (Path(given[0]).expanduser().is_file() or Path(given[0]) == STDIN)
        return {
            "expect_tokens": self.format == "conll",
            "whole_texts": self.format == "brat" and not one_file,
        }

    def render(self, corpus: Corpus, notes: Notes) -> pa.Table:
        return WRITERS[self.format].render(corpus.with_spans(in_order(corpus.spans)), self.job, notes)

    def join(self, tables: Tables, draft: Path | None = None) -> None:
        """Write rendered tables in order. A file appears only when it is complete.

        ``draft`` is a new path at which to write instead; the caller then moves it into place.
        """
        writer = WRITERS[self.format]
        with ExitStack() as stack:
            path = draft or self.path
            if not (draft or self.is_stream):
                path = stack.enter_context(atomic(self.path.resolve()))
            if writer.join:
                return writer.join(tables, path, self.job)
            file = sys.stdout.buffer if path == STDIN else stack.enter_context(path.open("ab"))
            if self.path.suffix.lower() == ".gz":
                # No name or time in the header, so that the same job gives the same bytes.
                return _write_text(
                    tables(), stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0)), writer
                )
            _write_text(tables(), file, writer)


def _write_text(tables: Iterable[pa.Table], file: IO[bytes] | gzip.GzipFile, writer: Writer) -> None:
    file.write(writer.opening)
    skip = writer.skip
    for table in tables:
        if len(table):
            offsets, data = string_buffers(table["piece"])
            file.write(data[offsets[0] + skip : offsets[-1]].data)
            skip = 0
    file.write(writer.closing)
    file.flush()


def _format_of(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    for format, writer in WRITERS.items():
        if name.endswith(writer.extensions):
            return format
    if path.is_dir() or (not path.suffix and not path.exists() and path != STDIN):
        return "brat"
    if not path.suffix and not path.is_file() or str(path).startswith("/dev/"):
        return "jsonl"
    known = ", ".join(writer.extensions[0] for writer in WRITERS.values())
    raise UserError(
        f"The name {path} picks no format. End it in one of {known}, or name the format with --to."
    )


def write(
    corpus: Corpus, path: str | os.PathLike[str], format: str | None = None, model_version: str | None = None
) -> list[str]:
    """Write a corpus, and return a line for each kind of thing that the format could not hold.

    Parameters
    ----------
    path : path
        Its extension picks the format; a name without one is a brat folder. ``.gz`` compresses.
    format : str, optional
        One of ``WRITERS``, whatever the extension.
    model_version : str, optional
        Says that the spans are this model's predictions. A column file then keeps its own tags too.
    """
    output, notes = Output.at(path, format, model_version), Notes()
    table = output.render(corpus, notes)
    output.join(lambda: [table])
    return messages(notes.findings)
