"""Disagreements between gold and predicted spans, shown in context."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.evaluation import matching
from nerc.evaluation.alignment import location
from nerc.review.highlight import Piece, around, pieces

ERROR_KINDS = ("missed", "spurious", "boundary", "type")
# A prediction that is wrong in both extent and type counts as a boundary error.
_KIND = {
    matching.MISSED: "missed",
    matching.SPURIOUS: "spurious",
    matching.BOUNDARY: "boundary",
    matching.TYPE_AND_BOUNDARY: "boundary",
    matching.TYPE: "type",
}
Span = dict[str, Any]


@dataclass(frozen=True)
class Example:
    """One passage, marked up in two or three ways. ``versions`` maps whose markup it is to the pieces."""

    kind: str
    labels: list[str]
    place: str
    versions: dict[str, list[Piece]]
    score: float | None = None


def example(
    corpus: Corpus,
    texts: list[str],
    kind: str,
    doc: int,
    versions: dict[str, list[Span]],
    score: float | None = None,
) -> Example:
    spans = [span for version in versions.values() for span in version]
    start = min(span["start"] for span in spans)
    text, offset = around(texts[doc], start, max(span["end"] for span in spans))
    return Example(
        kind,
        sorted({span["label"] for span in spans}),
        location(corpus, doc, start) or f"document {corpus.documents['id'][doc].as_py()}",
        {name: pieces(text, version, offset) for name, version in versions.items()},
        score,
    )


def errors(corpus: Corpus, predicted: pa.Table, limit: int) -> tuple[dict[str, int], list[Example]]:
    """The number of errors of each kind, and up to ``limit`` of each, spread evenly over the corpus."""
    gold_rows, predicted_rows, kinds = matching.match(corpus.spans, predicted)
    counts, found, texts = {}, [], corpus.documents["text"].to_pylist()
    for kind in ERROR_KINDS:
        rows = np.flatnonzero(np.isin(kinds, [code for code, name in _KIND.items() if name == kind]))
        counts[kind] = len(rows)
        for rank, row in enumerate(_spread(rows, limit)):
            gold, guess = _row(corpus.spans, gold_rows[row]), _row(predicted, predicted_rows[row])
            found.append(
                (rank, example(corpus, texts, kind, (gold + guess)[0]["doc"], {"gold": gold, "model": guess}))
            )
    # The kinds take turns, so that the first screen shows them all.
    return counts, [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def changes(
    corpus: Corpus, base: pa.Table, predicted: pa.Table, limit: int
) -> tuple[dict[str, int], list[Example]]:
    """What the learner did to the base's output.

    ``fixed`` and ``broke`` are gold entities that only the learner, or only the base, gets right. ``dropped``
    and ``invented`` are spans on no gold entity that only the base, or only the learner, has.
    """
    gold = corpus.spans
    had, has = matching.hits(gold, base)[0], matching.hits(gold, predicted)[0]

    def alone(spans: pa.Table, other: pa.Table) -> Array:
        touching = np.concatenate([matching.overlapping(spans, table)[0] for table in (gold, other)])
        return np.setdiff1d(np.arange(len(spans)), touching)

    groups = {
        "fixed": (gold, np.flatnonzero(has & ~had)),
        "broke": (gold, np.flatnonzero(had & ~has)),
        "dropped": (base, alone(base, predicted)),
        "invented": (predicted, alone(predicted, base)),
    }
    found, texts = [], corpus.documents["text"].to_pylist()
    for kind, (table, rows) in groups.items():
        chosen = table.take(to_arrow(_spread(rows, limit)))
        tables = {"gold": gold, "base": base, "model": predicted}
        touching = {name: matching.overlapping(chosen, spans) for name, spans in tables.items()}
        for rank, doc in enumerate(to_numpy(chosen["doc"]).tolist()):
            versions = {
                name: tables[name].take(to_arrow(others[own == rank])).to_pylist()
                for name, (own, others) in touching.items()
            }
            found.append((rank, example(corpus, texts, kind, doc, versions)))
    counts = {kind: len(rows) for kind, (_, rows) in groups.items()}
    return counts, [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def _row(spans: pa.Table, row: int) -> list[Span]:
    return spans.slice(row, 1).to_pylist() if row >= 0 else []


def _spread(rows: Array, limit: int) -> Array:
    return rows if len(rows) <= limit else rows[np.linspace(0, len(rows) - 1, limit).astype(np.int64)]
