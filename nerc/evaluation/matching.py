"""Which predicted span answers which gold span."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, ranges, strings, to_numpy
from nerc.corpus.spans import places

# How a gold span and its prediction compare. A missed span has no prediction, a spurious one no gold span.
KINDS = ("correct", "type", "boundary", "type and boundary", "missed", "spurious")
CORRECT, TYPE, BOUNDARY, TYPE_AND_BOUNDARY, MISSED, SPURIOUS = range(len(KINDS))


def labels_of(*tables: pa.Table) -> list[str]:
    """The entity types of any of the span tables, sorted."""
    return sorted({label for table in tables for label in pc.unique(table["label"]).to_pylist()})


def label_codes(spans: pa.Table, labels: Sequence[str]) -> Array:
    """The place of each span's type in ``labels``, which must hold them all."""
    return to_numpy(pc.index_in(spans["label"].cast(pa.string()), strings(labels).cast(pa.string())))


def overlapping(left: pa.Table, right: pa.Table) -> tuple[Array, Array]:
    """Every pair of a row of ``left`` and a row of ``right`` that share a character."""
    starts, ends = places(right, "start"), places(right, "end")
    order = np.argsort(starts, kind="stable")
    first = np.searchsorted(np.maximum.accumulate(ends[order]), places(left, "start"), "right")
    stop = np.maximum(first, np.searchsorted(starts[order], places(left, "end")))
    rows, others = np.repeat(np.arange(len(left)), stop - first), order[ranges(first, stop)]
    touching = ends[others] > places(left, "start")[rows]
    return rows[touching], others[touching]


def match(gold: pa.Table, predicted: pa.Table) -> tuple[Array, Array, Array]:
    """Pair overlapping spans one to one: equal spans first, then equal extents, largest overlap, leftmost.

    Returns
    -------
    gold_rows, predicted_rows, kinds : ndarray
        An entry for each pair, then for each span left alone, whose other row is -1. ``kinds`` holds places
        in ``KINDS``. The tables may be in any order, and their spans may nest.
    """
    labels = labels_of(gold, predicted)
    g, p = overlapping(gold, predicted)
    starts = places(gold, "start")[g], places(predicted, "start")[p]
    ends = places(gold, "end")[g], places(predicted, "end")[p]
    other_type = label_codes(gold, labels)[g] != label_codes(predicted, labels)[p]
    other_extent = (starts[0] != starts[1]) | (ends[0] != ends[1])
    shared = np.minimum(*ends) - np.maximum(*starts)
    kinds = TYPE * other_type + BOUNDARY * other_extent

    # Most pairs have no rival, and only the others need to be settled in turn.
    kept = (np.bincount(g)[g] == 1) & (np.bincount(p)[p] == 1)
    order = np.lexsort((starts[1], starts[0], other_type, -shared, np.minimum(kinds, BOUNDARY)))
    contested = order[~kept[order]]
    gold_used, predicted_used = np.zeros(len(gold), np.bool_), np.zeros(len(predicted), np.bool_)
    for pair, i, j in zip(contested.tolist(), g[contested].tolist(), p[contested].tolist()):
        if not (gold_used[i] or predicted_used[j]):
            kept[pair] = gold_used[i] = predicted_used[j] = True
    gold_used[g[kept]] = predicted_used[p[kept]] = True

    missed, spurious = np.flatnonzero(~gold_used), np.flatnonzero(~predicted_used)
    return (
        np.concatenate([g[kept], missed, np.full(len(spurious), -1)]),
        np.concatenate([p[kept], np.full(len(missed), -1), spurious]),
        np.concatenate([kinds[kept], np.full(len(missed), MISSED), np.full(len(spurious), SPURIOUS)]),
    )


def hits(gold: pa.Table, predicted: pa.Table) -> tuple[Array, Array]:
    """Whether each gold span was found, and whether each prediction is right, in extent and type."""
    gold_rows, predicted_rows, kinds = match(gold, predicted)
    found, right = np.zeros(len(gold), np.bool_), np.zeros(len(predicted), np.bool_)
    found[gold_rows[kinds == CORRECT]] = right[predicted_rows[kinds == CORRECT]] = True
    return found, right
