"""Small operations on Arrow string columns, written so that they never make Arrow import pandas."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, Column, coded, strings, to_arrow, to_numpy, whole


def literal(text: str) -> pa.Scalar:
    return strings([text])[0]


def repeated(text: str, count: int) -> pa.Array:
    return pa.repeat(literal(text), count)


def numerals(values: Array | Column) -> pa.Array:
    """Numbers as text."""
    return (to_arrow(values) if isinstance(values, np.ndarray) else whole(values)).cast(pa.large_string())


def concatenated(*pieces: str | Column) -> pa.Array:
    """Row by row, the pieces one after another."""
    columns = [literal(p) if isinstance(p, str) else whole(p).cast(pa.large_string()) for p in pieces]
    return pc.binary_join_element_wise(*columns, literal(""))


def joined(values: Column, edges: Array, separator: str) -> pa.Array:
    """``separator.join(values[edges[i]:edges[i + 1]])`` for each i."""
    flat = whole(values).cast(pa.large_string())
    return pc.binary_join(
        pa.LargeListArray.from_arrays(to_arrow(edges.astype(np.int64)), flat), literal(separator)
    )


def matches(column: Column, pattern: str) -> Array:
    """Whether each row holds the regular expression. A dictionary column is searched once per value."""
    array = whole(column)
    if pa.types.is_dictionary(array.type):
        return matches(array.dictionary, pattern)[to_numpy(array)]
    return to_numpy(pc.match_substring_regex(array, pattern))


def lengths(column: Column) -> Array:
    """The code points in each row."""
    array = whole(column)
    if pa.types.is_dictionary(array.type):
        return lengths(array.dictionary)[to_numpy(array)]
    return to_numpy(pc.utf8_length(array)).astype(np.int64)


def trimmed(column: pa.Array) -> pa.DictionaryArray:
    """A dictionary column of the values, without the spaces around them."""
    encoded = column.dictionary_encode()
    return recoded(encoded, pc.utf8_trim(encoded.dictionary, " \t\r\n\ufeff"))


def recoded(column: pa.DictionaryArray, names: pa.Array) -> pa.DictionaryArray:
    """The column with each value of its dictionary replaced."""
    merged = names.cast(pa.large_string()).dictionary_encode()
    return coded(to_numpy(merged)[to_numpy(column)], merged.dictionary)


def changes(column: pa.DictionaryArray) -> Array:
    """Whether each row differs from the one before; the first does."""
    return np.diff(to_numpy(column), prepend=-1) != 0
