"""A tagger that has already run: its tags are a column of the input, or a file of their own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from nerc import formats
from nerc.arrays import Array, ranges, to_arrow, to_numpy
from nerc.bases.checksums import content_digest
from nerc.corpus import Corpus, span_table
from nerc.corpus.characters import SPACE, TABLE_SIZE, character_classes
from nerc.errors import UserError
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class ColumnBase:
    """The tags in one column of a column file, counted from 1, or from the end if negative."""

    column: int

    @property
    def spec(self) -> str:
        return f"column:{self.column}"

    def require(self) -> None:
        """Only the input can show whether the column is there."""

    def digest(self, corpus: Corpus) -> str:
        return ""

    def find(self, corpus: Corpus) -> pa.Table:
        try:
            return formats.column_spans(corpus, self.column)
        except UserError as error:
            raise UserError(
                f"This model reads another tagger's tags from column {self.column} of its input. {error} "
                "Say where they are with --base column:N or --base file:PATH."
            ) from error


@storable
@dataclass(frozen=True)
class FileBase:
    """The entities in files of any readable format, matched to the corpus by their text.

    White space, the order of documents and the way that the text is cut into them may all differ.
    """

    paths: tuple[str, ...]

    @property
    def spec(self) -> str:
        return f"file:{','.join(self.paths)}"

    def require(self) -> None:
        for path in self.paths:
            if not Path(path).exists():
                raise UserError(
                    f"This needs another tagger's output, and {path} does not exist. "
                    "Name the file that holds its output for your text with --base file:PATH."
                )

    def digest(self, corpus: Corpus) -> str:
        return content_digest(self.paths)

    def find(self, corpus: Corpus) -> pa.Table:
        self.require()
        theirs = formats.read(list(self.paths))
        source, target = _Letters.of(theirs), _Letters.of(corpus)
        at = self._locate(source, target, corpus)
        starts, ends = (source.letter_at(theirs.spans, edge) for edge in ("start", "end"))
        first, stop = np.searchsorted(starts, at), np.searchsorted(starts, at + np.diff(target.edges))
        rows, doc = ranges(first, stop), np.repeat(np.arange(len(corpus)), stop - first)
        shift = (target.edges[:-1] - at)[doc]
        low, high = starts[rows] + shift, np.minimum(ends[rows] + shift, target.edges[doc + 1])
        rows, doc, low, high = (values[low < high] for values in (rows, doc, low, high))
        start, end = (
            target.points[low] - target.origins[doc],
            target.points[high - 1] + 1 - target.origins[doc],
        )
        return span_table(doc, start, end, theirs.spans["label"].take(to_arrow(rows)))

    def _locate(self, source: "_Letters", target: "_Letters", corpus: Corpus) -> Array:
        """Where each of the corpus's documents starts among the source's letters."""
        known = dict(zip(source.documents(), source.edges.tolist()))
        places, cursor = [], 0
        for row, text in enumerate(target.documents()):
            if not source.text.startswith(text, cursor):
                cursor = known[text] if text in known else source.text.find(text)
            if cursor < 0:
                raise UserError(
                    f"This needs another tagger's output for all of the text, and {', '.join(self.paths)} "
                    f"lacks {corpus.documents['text'][row].as_py()[:60]!r}. Name the file that has it with "
                    "--base file:PATH, or several as file:PATH,PATH."
                )
            places.append(cursor)
            cursor += len(text)
        return np.array(places, np.int64)


@dataclass(frozen=True)
class _Letters:
    """A corpus's text without its white space, and the way back to offsets."""

    text: str
    points: Array  # of each letter, in the documents joined end to end
    origins: Array  # the first point of each document
    edges: Array  # the first letter of each document, then the number of letters

    @classmethod
    def of(cls, corpus: Corpus) -> "_Letters":
        texts = corpus.documents["text"].to_pylist()
        codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
        points = np.flatnonzero(character_classes()[np.minimum(codes, TABLE_SIZE - 1)] != SPACE)
        origins = np.cumsum([0, *map(len, texts)])
        return cls(
            codes[points].tobytes().decode("utf-32-le"), points, origins, np.searchsorted(points, origins)
        )

    def documents(self) -> list[str]:
        return [self.text[low:high] for low, high in zip(self.edges[:-1].tolist(), self.edges[1:].tolist())]

    def letter_at(self, spans: pa.Table, edge: str) -> Array:
        return np.searchsorted(self.points, self.origins[to_numpy(spans["doc"])] + to_numpy(spans[edge]))
