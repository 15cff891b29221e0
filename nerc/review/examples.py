"""Disagreements between gold and predicted spans, shown in context."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.corpus.spans import in_order
from nerc.evaluation import matching
from nerc.evaluation.alignment import location
from nerc.review.highlight import Piece, around, pieces

_REACH = 48  # so that most passages fit on a line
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
    text, offset = around(texts[doc], start, max(span["end"] for span in spans), _REACH)
    return Example(
        kind,
        sorted({span["label"] for span in spans}),
        location(corpus, doc, start) or f"document {corpus.documents['id'][doc].as_py()}",
        {name: pieces(text, version, offset) for name, version in versions.items()},
        score,
    )


def errors(corpus: Corpus, predicted: pa.Table, limit: int) -> tuple[dict[str, int], list[Example]]:
    """The number of errors of each kind, and a sample of up to ``limit`` of each.

    A name cut in two, or two names run together, is one boundary error.
    """
    gold = corpus.spans
    gold_rows, predicted_rows, kinds = matching.match(gold, predicted)
    moved = np.isin(kinds, (matching.BOUNDARY, matching.TYPE_AND_BOUNDARY))
    stretches = _covering(
        gold.take(to_arrow(gold_rows[moved])), predicted.take(to_arrow(predicted_rows[moved]))
    )

    def apart(spans: pa.Table, rows: Array) -> pa.Table:
        return spans.take(to_arrow(np.setdiff1d(rows, matching.overlapping(spans, stretches)[0])))

    groups = {
        "missed": apart(gold, gold_rows[kinds == matching.MISSED]),
        "spurious": apart(predicted, predicted_rows[kinds == matching.SPURIOUS]),
        "boundary": stretches,
        "type": gold.take(to_arrow(gold_rows[kinds == matching.TYPE])),
    }
    return _listed(corpus, groups, {"gold": gold, "model": predicted}, limit)


def changes(
    corpus: Corpus, base: pa.Table, predicted: pa.Table, limit: int
) -> tuple[dict[str, int], list[Example]]:
    """What the learner did to the base's output.

    ``fixed`` and ``broke`` are gold entities that only the learner, or only the base, gets right. ``dropped``
    and ``invented`` are spans on no gold entity that only the base, or only the learner, has.
    """
    gold = corpus.spans
    had, has = matching.hits(gold, base)[0], matching.hits(gold, predicted)[0]

    def alone(spans: pa.Table, other: pa.Table) -> pa.Table:
        touching = np.concatenate([matching.overlapping(spans, table)[0] for table in (gold, other)])
        return spans.take(to_arrow(np.setdiff1d(np.arange(len(spans)), touching)))

    groups = {
        "fixed": gold.filter(to_arrow(has & ~had)),
        "broke": gold.filter(to_arrow(had & ~has)),
        "dropped": alone(base, predicted),
        "invented": alone(predicted, base),
    }
    return _listed(corpus, groups, {"gold": gold, "base": base, "model": predicted}, limit)


def _listed(
    corpus: Corpus, groups: dict[str, pa.Table], versions: dict[str, pa.Table], limit: int
) -> tuple[dict[str, int], list[Example]]:
    """The size of each group of places, and what each version has at a sample of them."""
    found, texts = [], corpus.documents["text"].to_pylist()
    for kind, places in groups.items():
        chosen = _sample(in_order(places), limit)
        touching = {name: matching.overlapping(chosen, spans) for name, spans in versions.items()}
        for rank, doc in enumerate(to_numpy(chosen["doc"]).tolist()):
            here = {
                name: versions[name].take(to_arrow(others[own == rank])).to_pylist()
                for name, (own, others) in touching.items()
            }
            found.append((rank, example(corpus, texts, kind, doc, here)))
    # The kinds take turns, so that the first screen shows them all.
    found.sort(key=lambda pair: pair[0])
    return {kind: len(places) for kind, places in groups.items()}, [entry for _, entry in found]


def _sample(spans: pa.Table, limit: int) -> pa.Table:
    """Spans at random, with the types taking turns so that a rare one is not crowded out."""
    spans = spans.take(to_arrow(np.random.default_rng(0).permutation(len(spans))))
    types = matching.label_codes(spans, matching.labels_of(spans))
    order, turn = np.argsort(types, kind="stable"), np.empty(len(spans), np.int64)
    turn[order] = np.arange(len(spans)) - np.searchsorted(types[order], types[order])
    return spans.take(to_arrow(np.argsort(turn, kind="stable")[:limit]))


def _covering(left: pa.Table, right: pa.Table) -> pa.Table:
    """For each row, the span from the earlier start to the later end."""
    starts, ends = ([to_numpy(spans[edge]) for spans in (left, right)] for edge in ("start", "end"))
    return span_table(to_numpy(left["doc"]), np.minimum(*starts), np.maximum(*ends), left["label"])
