"""Spans as one BIOES tag per token, and back.

Tag 0 is O. Entity type t has the tags ``4t + B``, ``4t + I``, ``4t + E`` and ``4t + S``.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, coded, ranges, strings, to_arrow, to_numpy, whole
from nerc.corpus.corpus import Corpus
from nerc.corpus.spans import outermost

BEGIN, INSIDE, END, SINGLE = 1, 2, 3, 4


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BIES")]


def encode(corpus: Corpus, spans: pa.Table, labels: Sequence[str]) -> Array:
    """The tag of each token, for spans whose types are all among ``labels``.

    Of overlapping spans the outermost counts. A span covers every token that it touches, and one that
    crosses sentences is tagged once in each.
    """
    spans = outermost(spans)
    first, stop = corpus.token_ranges(spans)
    owner = np.full(len(corpus.tokens), -1, np.int32)
    covered = ranges(first, stop)
    owner[covered] = np.repeat(np.arange(len(spans)), stop - first)
    edge = np.ones(len(owner) + 1, np.bool_)
    np.not_equal(owner[1:], owner[:-1], out=edge[1:-1])
    edge[corpus.sentence_edges] = True
    types = to_numpy(pc.index_in(spans["label"], strings(labels).cast(pa.string())))
    position = np.array([[INSIDE, END], [BEGIN, SINGLE]])[edge[covered] * 1, edge[covered + 1] * 1]
    tags = np.zeros(len(owner), np.int32)
    tags[covered] = 4 * types[owner[covered]] + position
    return tags


def decode(tags: Array) -> tuple[Array, Array, Array]:
    """The first token, the token after the last, and the type of each span in a legal tag sequence."""
    tagged = np.flatnonzero(tags)
    types, position = np.divmod(tags[tagged] - 1, 4)
    opens = (position == BEGIN - 1) | (position == SINGLE - 1)
    return tagged[opens], tagged[position >= END - 1] + 1, types[opens]


def to_column(corpus: Corpus, spans: pa.Table) -> pa.DictionaryArray:
    """Spans as a token column that reads O, B-PER, E-PER and so on."""
    labels = sorted(pc.unique(spans["label"]).to_pylist())
    return coded(encode(corpus, spans, labels), tag_names(labels))


def from_column(corpus: Corpus, name: str) -> pa.Table:
    """The spans in a token column made by ``to_column``."""
    column = whole(corpus.tokens[name])
    names = column.dictionary.to_pylist()
    labels = sorted({name[2:] for name in names if name != "O"})
    order = {name: tag for tag, name in enumerate(tag_names(labels))}
    first, stop, types = decode(np.array([order[name] for name in names], np.int32)[to_numpy(column)])
    return corpus.spans_at(first, stop, strings(labels).take(to_arrow(types)))
