"""What a writer needs to know beyond the corpus."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_numpy
from nerc.corpus import Corpus


@dataclass(frozen=True)
class Job:
    """``model_version`` is given when the spans are a model's. ``tabs`` asks for tabs between columns."""

    model_version: str | None = None
    tabs: bool = False


def as_pieces(text: pa.Array) -> pa.Table:
    return pa.Table.from_arrays([text], ["piece"])


def span_edges(corpus: Corpus) -> Array:
    """The first span of each document, then the number of spans."""
    return np.searchsorted(to_numpy(corpus.spans["doc"]), np.arange(len(corpus) + 1, dtype=np.int32))


def spans_by_document(corpus: Corpus) -> list[list[tuple[int, int, str]]]:
    spans = list(zip(*(corpus.spans[name].to_pylist() for name in ("start", "end", "label"))))
    edges = span_edges(corpus).tolist()
    return [spans[first:stop] for first, stop in zip(edges, edges[1:])]


def numeric_ids(corpus: Corpus) -> Array:
    if "numeric_id" in corpus.documents.column_names and not corpus.documents["numeric_id"].null_count:
        return to_numpy(corpus.documents["numeric_id"])
    return np.zeros(len(corpus), np.bool_)
