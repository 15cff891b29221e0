"""Feature templates, and the 64-bit keys that they give, in training and in tagging alike."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from nerc.arrays import Array, strings, whole
from nerc.features.features import Features
from nerc.hashing import EMPTY, hash_strings, mix
from nerc.kernels import kernel
from nerc.learners.sequence.rows import REACH, WINDOW, neighbour
from nerc.storage import storable

Part = tuple[str, int]  # a column of the words or tokens table, and an offset from the token

# How far from a token each column of the words table is read; the others are read at the token alone.
WORD_REACH = {
    "lower": 2,
    "shape": 2,
    "suffix3": 1,
    "cluster": 2,
    "fine_cluster": 1,
    "casing": 1,
    "title_cluster": 1,
    "vector_cluster": 2,
    "vector_fine_cluster": 1,
    "text_cluster": 2,
}
CONJUNCTIONS: tuple[tuple[Part, ...], ...] = (
    (("lower", -1), ("lower", 0)),
    (("lower", 0), ("lower", 1)),
    (("lower", -2), ("lower", -1), ("shape", 0)),
    (("shape", 0), ("lower", 1), ("lower", 2)),
    (("lower", -1), ("shape", 0)),
    (("shape", 0), ("lower", 1)),
    (("shape", -1), ("lower", 0), ("shape", 1)),
    (("shape", -1), ("shape", 0), ("shape", 1)),
    (("shape", -2), ("lower", -1), ("shape", 0)),
    (("shape", 0), ("lower", 1), ("shape", 2)),
    (("shape", -1), ("shape", 0), ("casing", 0)),
    (("gazetteer", -1),),
    (("gazetteer", 0), ("shape", 0)),
    (("gazetteer", 1),),
)
NOT_EMBEDDED = {"word", "prefix1", "prefix4", "suffix1", "suffix5"}


@storable
@dataclass(frozen=True)
class Templates:
    """The features of one model.

    Attributes
    ----------
    words : list of (column, reach)
        Columns of the words table, whose weights can be summed once per distinct word.
    tokens : list of tuples of (column, offset)
        Conjunctions and token columns. One that reads an empty value does not fire.
    """

    words: list[Part]
    tokens: list[tuple[Part, ...]]

    @classmethod
    def for_linear(cls, features: Features) -> "Templates":
        """All the templates that these features allow."""
        tokens = [*CONJUNCTIONS, *(((name, 0),) for name in features.contexts)]
        for base in features.bases:
            tokens += [((base, offset),) for offset in range(-REACH, REACH + 1)]
            tokens.append(((base, 0), ("lower", 0)))
        present = {*features.words.column_names, *features.corpus.tokens.column_names}
        return cls(
            [(name, WORD_REACH.get(name, 0)) for name in features.words.column_names],
            [template for template in tokens if all(name in present for name, _ in template)],
        )

    @classmethod
    def for_network(cls, features: Features) -> "Templates":
        """Single columns at the token itself: the network makes its own windows and conjunctions."""
        tokens = [
            *features.bases,
            *features.contexts,
            *{"gazetteer"} & {*features.corpus.tokens.column_names},
        ]
        words = [name for name in features.words.column_names if name not in NOT_EMBEDDED]
        return cls([(name, 0) for name in words], [((name, 0),) for name in tokens])

    def word_keys(self, features: Features, words: Array | None = None) -> Array:
        """A key per word template and word, or chosen word; a last column is for beyond a sentence's edge."""
        hashes = features.word_hashes if words is None else features.word_hashes.take(np.append(words, -1), 1)
        keys = hashes.take([features.word_columns[name] for name, _ in self.words], 0)
        keys ^= self._word_salts[:, None]
        return keys

    def token_keys(self, features: Features, tokens: Array, which: slice = slice(None)) -> Array:
        """A key per chosen token template and given token (in order), 0 where the template does not fire."""
        columns, parts, salts = self._compiled
        codes, hashes = zip(*map(features.coded, columns))
        near = slice(max(tokens[0] - REACH, 0), tokens[-1] + REACH + 1) if len(tokens) else slice(0, 0)
        return _token_keys(
            np.concatenate(hashes),
            np.array([0, *accumulate(map(len, hashes))]),
            np.array([row[near] for row in codes]),
            features.sentences[near],
            tokens - near.start,
            parts[which],
            salts[which],
        )

    @cached_property
    def _word_salts(self) -> Array:
        return hash_strings(strings([name for name, _ in self.words]))

    @cached_property
    def _compiled(self) -> tuple[list[str], Array, Array]:
        columns = list(dict.fromkeys(name for template in self.tokens for name, _ in template))
        parts = np.full((len(self.tokens), 3, 2), -1, np.int64)
        for row, template in zip(parts, self.tokens):
            row[: len(template)] = [(columns.index(name), offset) for name, offset in template]
        return columns, parts, hash_strings(strings([repr(template) for template in self.tokens]))


def describe(features: Features, template: tuple[Part, ...], token: int) -> str:
    """A feature as it fires at a token, such as ``lower[-1]=in & shape=Xx``."""
    parts = []
    for name, offset in template:
        other = neighbour(features.sentences, token, offset)
        if other < 0:
            value = "(edge)"
        elif name in features.words.column_names:
            value = features.words[name][features.corpus.word_ids[other]].as_py()
        else:
            value = whole(features.corpus.tokens[name])[other].as_py()
        parts.append(f"{name}[{offset:+}]={value}" if offset else f"{name}={value}")
    return " & ".join(parts)


@kernel()
def _token_keys(
    hashes: Array,
    starts: Array,
    codes: Array,
    sentences: Array,
    tokens: Array,
    parts: Array,
    salts: Array,
) -> Array:
    near = np.empty((WINDOW, len(tokens)), np.int32)
    for position in range(WINDOW):
        for i in range(len(tokens)):
            near[position, i] = neighbour(sentences, tokens[i], position - REACH)
    keys, values = np.empty((len(parts), len(tokens)), np.uint64), np.empty(len(tokens), np.uint64)
    for t in range(len(parts)):
        out = keys[t]
        out[:] = salts[t]
        for p in range(parts.shape[1]):
            column, offset = parts[t, p, 0], parts[t, p, 1]
            if column < 0:
                break
            # Loops without branches, which the compiler can vectorise.
            known, code_row, others = hashes[starts[column] :], codes[column], near[offset + REACH]
            for i in range(len(tokens)):
                values[i] = known[np.uint32(code_row[np.uint32(max(others[i], 0))])]
            for i in range(len(tokens)):
                value = values[i] if others[i] >= 0 else np.uint64(1)
                out[i] = mix(out[i], value) * np.uint64((out[i] != 0) & (value != EMPTY))
    return keys
