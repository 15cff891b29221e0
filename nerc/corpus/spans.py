"""Tables of spans: ``doc``, ``start``, ``end`` in code points (end exclusive), ``label``, and any more."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, strings, to_arrow, to_numpy


def span_table(
    doc: Array | Sequence[int] = (),
    start: Array | Sequence[int] = (),
    end: Array | Sequence[int] = (),
    label: pa.Array | pa.ChunkedArray | Sequence[str] = (),
    score: Array | Sequence[float] | None = None,
) -> pa.Table:
    """A span table with the standard column types; with no arguments, an empty one."""
    labels = label if isinstance(label, pa.Array | pa.ChunkedArray) else strings(label)
    columns = [to_arrow(np.asarray(values, np.int32)) for values in (doc, start, end)]
    table = pa.Table.from_arrays([*columns, labels.cast(pa.string())], ["doc", "start", "end", "label"])
    return table if score is None else table.append_column("score", to_arrow(np.asarray(score, np.float64)))


def places(table: pa.Table, edge: str) -> Array:
    """The ``start`` or ``end`` of each span or token as one int64 that sorts by document, then offset."""
    return to_numpy(table["doc"]).astype(np.int64) << 32 | to_numpy(table[edge])


def in_order(spans: pa.Table) -> pa.Table:
    """Spans by document and start; of two that start together, the longer comes first."""
    return spans.take(to_arrow(np.lexsort((-to_numpy(spans["end"]), places(spans, "start")))))


def outermost(spans: pa.Table) -> pa.Table:
    """The spans that overlap no earlier or enclosing one, in order."""
    spans = in_order(spans)
    starts, ends = places(spans, "start"), places(spans, "end")
    if np.all(starts[1:] >= ends[:-1]):
        return spans
    keep, reached = np.zeros(len(spans), np.bool_), -1
    for i, (start, end) in enumerate(zip(starts.tolist(), ends.tolist())):
        if start >= reached:
            keep[i], reached = True, end
    return spans.filter(to_arrow(keep))
