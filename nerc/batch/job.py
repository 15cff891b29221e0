"""What a tagging job is asked to do, and the work on one shard of its input."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from nerc.arrays import to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.notes import Notes
from nerc.formats.options import ReadOptions
from nerc.formats.reading import Piece
from nerc.formats.sources import STDIN, Paths, expand, source_files
from nerc.formats.writing import Output
from nerc.models.model import Model, load


@dataclass(frozen=True)
class Tagging:
    """All that a worker needs beside the shard. ``output.job`` holds the model's version."""

    model: Path
    base: tuple[str, ...]
    min_score: float
    output: Output

    def load(self) -> Model:
        return _load(self.model, self.base, self.output.job.model_version)


@lru_cache(maxsize=1)
def _load(folder: Path, base: tuple[str, ...], version: str | None) -> Model:
    """Once per process. With the version in the key, a long-lived worker never serves a replaced model."""
    model = load(folder, base)
    model.frontend.bases.require()
    return model


@dataclass(frozen=True)
class TagJob:
    """A checked request; make one with ``TagJob.of``."""

    tagging: Tagging
    files: list[Path]
    options: ReadOptions
    rejects: Path

    @classmethod
    def of(
        cls,
        model: Path,
        version: str,
        inputs: Paths,
        output: str | Path = "-",
        *,
        to: str | None = None,
        min_score: float | None = None,
        base: list[str] | None = None,
        rejects: str | Path | None = None,
        reading: dict[str, Any] | None = None,
    ) -> "TagJob":
        """The arguments are those of ``nerc tag``, with the model resolved to its folder and version."""
        if not 0 <= (min_score or 0) <= 1:
            raise UserError(f"--min-score must lie between 0 and 1, not {min_score}.")
        target, files = Output.at(output, to, version), expand(inputs)
        default = "nerc.rejects.jsonl" if target.is_stream else f"{target.path}.rejects.jsonl"
        set_aside = Output.at(rejects or default, "jsonl")
        if set_aside.path.resolve() == target.path.resolve():
            raise UserError(f"{target.path} cannot hold both the output and the rejects.")
        opened = source_files(files)
        target.refuse_to_replace(opened)
        set_aside.refuse_to_replace(opened)
        options = ReadOptions(**(reading or {}), annotations=False, **target.reading_hints(inputs))
        tagging = Tagging(model, tuple(base or ()), min_score or 0.0, target)
        tagging.load()
        return cls(tagging, files, options, set_aside.path)

    @property
    def input_bytes(self) -> int | None:
        """The size of the input, where that says how much text there is."""
        if any(file == STDIN or file.suffix in (".gz", ".parquet", ".ann") for file in self.files):
            return None
        return sum(file.stat().st_size for file in self.files) or None


@dataclass
class Tagged:
    """One shard's rendered output, and what happened on the way."""

    tables: list[pa.Table] = field(default_factory=list)
    documents: int = 0
    entities: int = 0
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)
    rejects: list[dict[str, Any]] = field(default_factory=list)


def tag_shard(tagging: Tagging, shard: list[Piece]) -> Tagged:
    """Read, tag and render some pieces of the input."""
    result = Tagged()
    notes = Notes(findings=result.findings, rejects=result.rejects)
    corpora = [corpus for piece in shard if len(corpus := piece.corpus(notes))]
    # Small files that are alike are tagged together, as each call of the model has a fixed cost.
    for _, alike in groupby(corpora, _kind):
        first, *rest = alike
        corpus = replace(Corpus.concat([first, *rest]), notes=first.notes) if rest else first
        spans = tagging.load().find(corpus)
        if tagging.min_score:
            spans = spans.filter(to_arrow(to_numpy(spans["score"]) >= tagging.min_score))
        result.tables.append(tagging.output.render(corpus.with_spans(spans), notes))
        result.documents += len(corpus)
        result.entities += len(spans)
    return result


def _kind(corpus: Corpus) -> object:
    tokens = corpus.given_tokens
    return corpus.notes.get("style"), corpus.documents.schema, None if tokens is None else tokens.schema
