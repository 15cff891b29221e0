"""The table of documents that every reader makes, and the parts in which a file is read."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, whole
from nerc.corpus import Corpus
from nerc.formats.cells import concatenated, lengths, numerals, repeated
from nerc.formats.notes import Notes

# Written anew for each record, so never carried over from the input.
OWN_FIELDS = ("id", "text", "spans", "model_version")


class Part(NamedTuple):
    """Some records of a file: quick to cut off, and parsed later, perhaps by another process.

    Attributes
    ----------
    parse : callable
        Makes the corpus, whose ``notes`` say whether it is ``labelled``. It can be pickled.
    size : int
        The bytes of input.
    records : int
        No fewer than the documents, so that the next part's can be numbered without parsing this one.
    """

    parse: Callable[[Notes], Corpus]
    size: int
    records: int


def document_table(
    text: pa.Array,
    source: str | pa.Array,
    line: Array,
    ids: pa.Array | None = None,
    numeric_id: Array | None = None,
    fields: pa.Array | None = None,
    continues: Array | None = None,
) -> pa.Table:
    """Documents with every column that a reader gives.

    An empty id is filled in by ``with_ids``. ``numeric_id`` says that the file had the id as a number.
    ``fields`` holds a JSON object per row or, from a file with typed columns, a struct.
    """
    count = len(text)
    columns = {
        "id": repeated("", count) if ids is None else ids,
        "text": text,
        "source": repeated(source, count) if isinstance(source, str) else source,
        "line": to_arrow(np.asarray(line, np.int64)),
        "numeric_id": to_arrow(np.zeros(count, np.bool_) if numeric_id is None else numeric_id),
        "fields": repeated("{}", count) if fields is None else fields,
        "continues": to_arrow(np.zeros(count, np.bool_) if continues is None else continues),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def with_ids(corpus: Corpus, prefix: str, first: int) -> Corpus:
    """The corpus with its position in the file as the id of each document that has none."""
    ids = whole(corpus.documents["id"])
    missing = lengths(ids) == 0
    if not missing.any():
        return corpus
    made = concatenated(prefix, numerals(np.arange(first, first + len(ids))))
    return _with_column(corpus, "id", pc.if_else(to_arrow(missing), made, ids))


def json_text(value: object) -> str:
    from pydantic_core import to_json

    return to_json(value, inf_nan_mode="null", bytes_mode="base64", serialize_unknown=True).decode()


def json_fields(corpus: Corpus) -> pa.Array:
    """Each document's other fields as a JSON object."""
    if "fields" not in corpus.documents.column_names:
        return repeated("{}", len(corpus))
    fields = whole(corpus.documents["fields"])
    if pa.types.is_struct(fields.type):
        return strings([json_text(row) for row in fields.to_pylist()])
    return pc.coalesce(fields, repeated("{}", len(corpus)))


def with_json_fields(corpus: Corpus) -> Corpus:
    return _with_column(corpus, "fields", json_fields(corpus))


def _with_column(corpus: Corpus, name: str, values: pa.Array) -> Corpus:
    documents = corpus.documents
    return replace(corpus, documents=documents.set_column(documents.column_names.index(name), name, values))
