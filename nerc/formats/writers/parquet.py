"""Parquet with a row per document: ``id``, ``text``, ``spans``, any other fields, ``model_version``."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import coded, string_buffers, strings, to_arrow, whole
from nerc.corpus import Corpus
from nerc.formats.cells import concatenated, lengths, matches
from nerc.formats.documents import json_fields, json_text
from nerc.formats.notes import Notes
from nerc.formats.writers.job import Job, numeric_ids, span_edges


def render(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    spans = {name: whole(corpus.spans[name]) for name in ("start", "end", "label")}
    spans["text"] = corpus.span_texts(corpus.spans).cast(pa.string())
    if "score" in corpus.spans.column_names:
        spans["score"] = whole(corpus.spans["score"])
    each = pa.StructArray.from_arrays(list(spans.values()), list(spans))
    ids = whole(corpus.documents["id"])
    numeric = len(ids) and numeric_ids(corpus).all() and _fit_int64(ids)
    columns = {
        "id": ids.cast(pa.int64() if numeric else pa.string()),
        "text": whole(corpus.documents["text"]),
        "spans": pa.ListArray.from_arrays(to_arrow(span_edges(corpus).astype(np.int32)), each),
        **_field_columns(corpus),
    }
    if job.model_version is not None:
        columns["model_version"] = coded(np.zeros(len(corpus), np.int32), [job.model_version])
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _fit_int64(ids: pa.Array) -> bool:
    return bool(lengths(ids).max() < 19 or all(abs(int(id)) < 2**63 for id in ids.to_pylist()))


def _field_columns(corpus: Corpus) -> dict[str, pa.Array]:
    """A typed column per field. One whose values have no common type holds their JSON."""
    from pydantic_core import from_json

    if "fields" in corpus.documents.column_names and pa.types.is_struct(corpus.documents["fields"].type):
        fields = whole(corpus.documents["fields"])
        return dict(zip(fields.type.names, fields.flatten()))
    fields = json_fields(corpus)
    if not matches(fields, '"').any():
        return {}
    offsets, data = string_buffers(concatenated(",", fields))
    rows = from_json(b"[" + data[1 : offsets[-1]].tobytes() + b"]")
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: _typed([row.get(name) for row in rows]) for name in names}


def _typed(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    # Plain text and numbers are built without pyarrow.array, whose first call imports pandas.
    if kinds == {str}:
        return strings(values).cast(pa.string())
    try:
        if kinds in ({int}, {float}, {bool}):
            return to_arrow(np.array(values, kinds.pop()))
        array = pa.array(values)
        if "struct<>" not in str(array.type):  # Parquet has no empty objects
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return _as_json(values)


def _as_json(values: list[Any]) -> pa.Array:
    return pa.array([v if v is None or isinstance(v, str) else json_text(v) for v in values], pa.string())


def join(tables: Callable[[], Iterable[pa.Table]], path: Path, job: Job) -> None:
    """Write with the first table's schema. If later ones have other fields, write again with room for all."""
    types: dict[str, pa.DataType] = {}
    while not _write(iter(tables()), types, path, job):
        pass


def _write(tables: Iterator[pa.Table], types: dict[str, pa.DataType], path: Path, job: Job) -> bool:
    """Widen ``types`` to suit every table, and return whether all were written."""
    import pyarrow.parquet as pq

    first = next(tables)
    _widen(types, first)
    names = sorted(types, key=lambda name: name == "model_version")
    metadata = None if job.model_version is None else {"model_version": job.model_version}
    schema, complete = pa.schema([(name, types[name]) for name in names], metadata), True
    repetitive = ["model_version", "spans.list.element.label"]
    with pq.ParquetWriter(path, schema, use_dictionary=repetitive) as writer:
        for table in chain([first], tables):
            complete &= not _widen(types, table)
            if complete:
                writer.write_table(pa.Table.from_arrays([_fitted(table, f) for f in schema], schema=schema))
    return complete


def _widen(types: dict[str, pa.DataType], table: pa.Table) -> bool:
    before = dict(types)
    for field in table.schema:
        types[field.name] = _common(types.get(field.name, field.type), field.type)
    return types != before


def _common(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema([("value", kind)]) for kind in (first, second)]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except pa.ArrowException:
        return pa.string()


def _fitted(table: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    if field.name not in table.column_names:
        return pa.nulls(len(table), field.type)
    column = table[field.name]
    if field.type == pa.string() and pa.types.is_nested(column.type):
        return _as_json(column.to_pylist())
    return column.cast(field.type, safe=False)
