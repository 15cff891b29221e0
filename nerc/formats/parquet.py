"""Parquet with a text per row, with lists of tokens and tags, or with a token per row."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import to_arrow, to_numpy, whole
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.cells import literal, trimmed
from nerc.formats.documents import OWN_FIELDS, Part, document_table, json_text
from nerc.formats.huggingface import with_dataset_labels
from nerc.formats.layout import heading_roles, infer_layout, text_column
from nerc.formats.notes import Notes
from nerc.formats.options import ReadOptions
from nerc.formats.records import read_records
from nerc.formats.rows import Rows, read_rows
from nerc.formats.sources import MAX_FILE_BYTES, Source

SIGNATURE = b"PAR1"
_ROWS_PER_BATCH = 256


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    import pyarrow.parquet as pq

    try:
        # Without these settings Arrow reads ahead by whole row groups, of any size.
        where = source.path if source.is_plain_file else pa.BufferReader(source.binary())
        file = pq.ParquetFile(where, pre_buffer=False, buffer_size=1 << 20)
        schema = file.schema_arrow
        options = with_dataset_labels(options, source.path, (schema.metadata or {}).get(b"huggingface"))
        names = [field.name if _is_text(field.type) else "" for field in schema]
        roles = heading_roles(names)
        worded = "word" in roles and ("text" not in names or "tag" in heading_roles(schema.names))
        token_rows = not options.text_field and (options.token_column in names or worded)
        parse = partial(_parse_tokens if token_rows else _parse_records, source=source.name, options=options)
        held, count, first = [], 0, 1
        for batch in file.iter_batches(_ROWS_PER_BATCH if size else 1 << 14, use_threads=False):
            held.append(batch)
            count += batch.nbytes
            if count > MAX_FILE_BYTES:
                raise UserError(
                    f"{source.name} holds more than the limit of {MAX_FILE_BYTES >> 20:,} MiB. Split it."
                )
            if size and count >= size and not token_rows:
                table = pa.Table.from_batches(held)
                yield Part(partial(parse, table, first), count, len(table))
                held, count, first = [], 0, first + len(table)
        table = pa.Table.from_batches(held, schema)
        yield Part(partial(parse, table, first), count, len(table))
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source.name} is damaged, cut off or not Parquet ({error}).") from None


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    return pc.coalesce(whole(column.cast(pa.large_string())), literal(""))


def _parse_records(table: pa.Table, first: int, notes: Notes, source: str, options: ReadOptions) -> Corpus:
    names = [field.name if _is_text(field.type) else "" for field in table.schema]
    text = names.index(options.text_field) if options.text_field in names else None
    text = text if options.text_field else text_column(tuple(names))
    line = -np.arange(first, first + len(table))
    if options.annotations or text is None:
        rows = (row for batch in table.to_batches(1024) for row in batch.to_pylist())
        return read_records(zip(line.tolist(), rows), source, options, notes, "Parquet")

    # Text to be tagged stays in columns, so that the other fields keep their types.
    present = to_numpy(pc.is_valid(table[text]))
    for row in np.flatnonzero(~present):
        record = json_text(table.slice(row, 1).to_pylist()[0])
        notes.reject(source, int(line[row]), "the text must be a string, not null.", record)
    table, line = table.filter(to_arrow(present)), line[present]
    id_name = next((n for n in ("id", "ID", "Id") if n in table.column_names), None)
    if id_name and pa.types.is_nested(table[id_name].type):
        raise UserError(
            f"{source}: the column {id_name} must hold numbers or text, not {table[id_name].type}."
        )
    others = [
        n for n in table.column_names if n not in (*OWN_FIELDS, names[text], id_name, "__index_level_0__")
    ]
    documents = document_table(
        _as_text(table[text]),
        source,
        line,
        _as_text(table[id_name]) if id_name else None,
        to_numpy(pc.is_valid(table[id_name])) & pa.types.is_integer(table[id_name].type) if id_name else None,
        pa.StructArray.from_arrays([whole(table[n]) for n in others], others) if others else None,
    )
    return Corpus(documents, notes={"labelled": False})


def _parse_tokens(table: pa.Table, first: int, notes: Notes, source: str, options: ReadOptions) -> Corpus:
    table = table.select([n for n, field in enumerate(table.schema) if not pa.types.is_nested(field.type)])
    columns = [trimmed(_as_text(column)) for column in table.columns]
    rows = Rows(source, columns, -np.arange(first, first + len(table)), np.zeros(len(table), np.int64))
    return read_rows(
        rows, infer_layout(columns, table.column_names, options, source), options, notes, "Parquet"
    )
