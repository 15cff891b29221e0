"""Symbolic values as numbers that mean the same in training and in tagging."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nerc.arrays import Array, Column, coded, strings, to_arrow, to_numpy, whole
from nerc.features.features import Features

EDGE = "<edge>"  # what lies beyond the sentence


def token_column(features: Features, name: str) -> pa.DictionaryArray:
    """A token column, or a column of the word table spread over the tokens."""
    if name in features.corpus.tokens.column_names and name != "word":
        return whole(features.corpus.tokens[name])
    by_word = whole(features.words[name]).dictionary_encode()
    return coded(to_numpy(by_word)[features.corpus.word_ids], by_word.dictionary)


def values_at(column: Column, tokens: Array, outside: str = EDGE) -> pa.DictionaryArray:
    """A dictionary column's values at these tokens, and ``outside`` at -1."""
    names = whole(column).dictionary.cast(pa.large_string())
    return coded(
        np.append(to_numpy(column), len(names))[tokens], pa.concat_arrays([names, strings([outside])])
    )


def domain_of(values: pa.DictionaryArray, at_least: int = 1, at_most: int | None = None) -> pa.Array:
    """The values that occur often enough, sorted; of more than ``at_most``, the most frequent."""
    distinct = values.dictionary.dictionary_encode()
    counts = np.bincount(to_numpy(distinct)[to_numpy(values)], minlength=len(distinct.dictionary))
    order = to_numpy(pc.sort_indices(distinct.dictionary)).astype(np.int64)
    ranks = np.argsort(-counts[order], kind="stable")[: np.count_nonzero(counts >= at_least)][:at_most]
    return distinct.dictionary.take(to_arrow(order[np.sort(ranks)]))


def codes_in(values: pa.DictionaryArray, domain: pa.Array) -> Array:
    """The place of each value in the domain, or -1."""
    places = pc.index_in(values.dictionary, domain).fill_null(-1)
    return to_numpy(places)[to_numpy(values)]


def count_matrix(height: int, blocks: Iterable[tuple[Array, Array, int]]) -> sparse.csr_matrix:
    """Blocks of columns side by side. Each is rows, codes and a width, and counts the codes but -1."""
    rows, columns, width = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], 0
    for block_rows, codes, block_width in blocks:
        rows.append(block_rows[codes >= 0].astype(np.int32))
        columns.append((codes[codes >= 0] + width).astype(np.int32))
        width += block_width
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_matrix((np.ones(len(places[0]), np.float32), places), shape=(height, width))
