"""What a capitalised word's other mentions in the passage look like.

"Velmar said" tells little, but "president Ana Velmar" three sentences earlier does.
"""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, coded, string_buffers, strings, to_numpy, whole
from nerc.corpus import Corpus
from nerc.kernels import kernel

# In a file without document marks, mentions further apart than this are taken to be unrelated.
UNMARKED_REACH = 1000
_CASINGS = ["", "alone", "only opens sentences", "capitalised", "lower case", "both"]


def context_columns(corpus: Corpus, words: pa.Table) -> dict[str, pa.Array]:
    """Token columns for the first and the next other mention of each capitalised word; else empty."""
    lower, shape = (whole(words[name]).dictionary_encode() for name in ("lower", "shape"))
    offsets, letters = string_buffers(words["shape"])
    capitalised = np.append(letters, 0)[offsets[:-1]] == ord("X")
    lower_ids, shape_ids = to_numpy(lower), to_numpy(shape)
    codes = _mentions(
        corpus.word_ids, lower_ids, shape_ids, capitalised, corpus.passage_edges,
        to_numpy(corpus.tokens["doc"]), to_numpy(corpus.tokens["sentence"]),
    )  # fmt: skip
    lowers, shapes = (
        pa.concat_arrays([strings(["", "(edge)"]), column.dictionary]) for column in (lower, shape)
    )
    columns = {"context_casing": coded(codes[0], _CASINGS)}
    for row, mention in ((1, "first"), (5, "next")):
        for step, (name, values) in enumerate(
            (("before", lowers), ("after", lowers), ("shape_before", shapes), ("shape_after", shapes))
        ):
            columns[f"context_{mention}_{name}"] = coded(codes[row + step], values)
    return columns


@kernel()
def _mentions(
    words: Array,
    lower: Array,
    shape: Array,
    capitalised: Array,
    passages: Array,
    docs: Array,
    sentences: Array,
) -> Array:
    n = len(words)
    codes = np.zeros((9, n), np.int32)
    # By lower-case word: its latest capitalised and lower-case token. By token: its chain of mentions.
    latest, latest_lower = np.full(len(lower), -1, np.int32), np.full(len(lower), -1, np.int32)
    first, following = np.empty(n, np.int32), np.empty(n, np.int32)
    seen = np.zeros(
        n, np.uint8
    )  # at a chain's first token: 1 if capitalised mid-sentence, 2 if in lower case
    for passage in range(len(passages) - 1):
        start, stop = passages[passage], passages[passage + 1]
        for i in range(start, stop):
            key = lower[words[i]]
            before = latest[key]
            linked = before >= start and (docs[before] == docs[i] or i - before <= UNMARKED_REACH)
            if not capitalised[words[i]]:
                latest_lower[key] = i
                if linked:
                    seen[first[before]] |= 2
                continue
            first[i], following[i], latest[key] = first[before] if linked else i, -1, i
            if linked:
                following[before] = i
            other = latest_lower[key]
            if other >= start and (docs[other] == docs[i] or i - other <= UNMARKED_REACH):
                seen[first[i]] |= 2
            if i and sentences[i - 1] == sentences[i]:
                seen[first[i]] |= 1
    for i in range(n):
        if not capitalised[words[i]]:
            continue
        alone = first[i] == i and following[i] < 0
        codes[0, i] = 1 if alone and seen[i] < 2 else 2 + seen[first[i]]
        for row in (1, 5):
            other = first[i] if row == 1 else following[i]
            if other >= 0 and other != i:
                for side in range(2):
                    near = other + 2 * side - 1
                    inside = 0 <= near < n and sentences[near] == sentences[other]
                    codes[row + side, i] = lower[words[near]] + 2 if inside else 1
                    codes[row + 2 + side, i] = shape[words[near]] + 2 if inside else 1
    return codes
