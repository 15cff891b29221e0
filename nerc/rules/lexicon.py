"""Gazetteer lookup: for each token, a bit for each list that holds it and for each trait of its spelling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from nerc.arrays import Array, string_buffers, strings, to_numpy
from nerc.corpus import Corpus
from nerc.corpus.characters import DIGIT, LETTER, LOWER, UPPER, character_classes, class_of, decode
from nerc.hashing import build_table, find
from nerc.kernels import kernel
from nerc.rules.spelling import BASE, CAPITALS, HYPHEN, PERIOD, SMALL, folding, next_piece, prefix_keys
from nerc.storage import storable

# The lowest bits. The kernels set them, but for the last: a list whose words may take a period.
TRAITS = ("cap", "upper", "lower", "number", "initial", "period", "hyphen", "inside", "glue", "abbreviation")
CAP, ALL_CAPS, LOWER_CASE, NUMBER, INITIAL, DOT, DASH, INSIDE, GLUE, ABBREVIATION = (
    1 << bit for bit in range(len(TRAITS))
)
# Set for a key that a longer entry starts with.
PREFIX = 1 << 62


class Lookup(NamedTuple):
    """What the lexicon knows of a corpus.

    Attributes
    ----------
    masks : ndarray of shape (n_tokens,)
        Every list with an entry that covers the token, and the token's traits.
    phrases : ndarray of shape (n_tokens,)
        The lists of the longest entry that starts at the token.
    lengths : ndarray of shape (n_tokens,)
        That entry's length in tokens.
    listed : ndarray of shape (n_matches, 3)
        The first token, the token after the last and the type of each match of the user's entries.
    """

    masks: Array
    phrases: Array
    lengths: Array
    listed: Array


@storable
@dataclass(frozen=True, eq=False)
class Lexicon:
    """Word lists, compiled to one hash table.

    Attributes
    ----------
    names : list of str
        The name of each bit.
    table : ndarray
        From a phrase's key to a row of ``meanings``.
    meanings : ndarray of shape (n_meanings, 3, 2)
        For text in each case: the bits of its lists, and the type that the user gave it (0 if none).
    """

    names: list[str]
    table: Array
    meanings: Array
    fold: Array

    @classmethod
    def build(cls, lists: Mapping[str, Sequence[str]], typed: Mapping[int, Sequence[str]]) -> "Lexicon":
        """Compile named lists, and the user's entries by their type, a number from 1."""
        names = list(dict.fromkeys([*TRAITS, *lists]))
        if 1 << len(names) > PREFIX:
            raise ValueError(f"The lexicon has room for 62 lists and traits, not {len(names)}.")
        groups = [*lists.values(), *typed.values()]
        values = [(1 << names.index(name), 0) for name in lists] + [(0, label) for label in typed]
        entries = string_buffers(strings(list(chain.from_iterable(groups))))
        owners, keys, cases = prefix_keys(*entries, character_classes(), folding())
        found = np.repeat(np.array(values, np.int64), list(map(len, groups)), axis=0)[owners]
        found[:-1][owners[:-1] == owners[1:]] = PREFIX, 0

        keys, rows = np.unique(keys, return_inverse=True)
        meanings = np.zeros((len(keys), 3, 2), np.int64)
        for side, combine in enumerate((np.bitwise_or, np.maximum)):
            combine.at(meanings.reshape(-1), (rows * 3 + cases) * 2 + side, found[:, side])
        meanings[:, :, 0] = np.bitwise_or.accumulate(meanings[:, :, 0], axis=1)
        for case in (1, 2):
            given = meanings[:, case, 1]
            given[given == 0] = meanings[given == 0, case - 1, 1]

        # A few thousand meanings serve all keys, and stay in the processor's cache.
        digests = np.zeros(len(keys), np.uint64)
        for column in meanings.reshape(-1, 6).T.view(np.uint64):
            digests = (digests ^ column ^ (digests >> np.uint64(29))) * BASE
        _, firsts, shared = np.unique(digests, return_index=True, return_inverse=True)
        table = build_table(keys)
        table[:, 1] = np.append(0, shared + 1)[table[:, 1]]
        return cls(names, table, meanings[firsts], folding())

    def look_up(self, corpus: Corpus) -> Lookup:
        vocabulary = string_buffers(corpus.vocabulary)
        words = _describe(*vocabulary, character_classes(), self.fold, self.table, self.meanings)
        starts, ends = to_numpy(corpus.tokens["start"]), to_numpy(corpus.tokens["end"])
        return Lookup(
            *_match(corpus.word_ids, corpus.sentence_edges, starts, ends, *words, self.table, self.meanings)
        )


@kernel(inline="always")
def _traits(data: Array, at: int, end: int, classes: Array, fold: Array) -> int:
    first = decode(data, at)[0] if at < end else 0
    opening = class_of(classes, first)
    if opening == LOWER:
        return LOWER_CASE
    uppers, others, digits, periods = 0, 0, 0, 0
    while at < end:
        code, width = decode(data, at)
        kind = class_of(classes, code)
        uppers, digits, periods = (
            uppers + (kind == UPPER),
            digits + (kind == DIGIT),
            periods + (code == PERIOD),
        )
        others += kind in (LOWER, LETTER)
        at += width
    if opening == UPPER:
        if others:
            return CAP
        initials = not digits and uppers <= periods + 1
        return CAP | (INITIAL if initials else 0) | (ALL_CAPS if uppers > 1 else 0)
    if opening == DIGIT and not uppers + others:
        return NUMBER
    if first < len(fold) and fold[first] == HYPHEN:
        return DASH
    return DOT if first == PERIOD and periods == 1 and not uppers + others + digits else 0


@kernel()
def _describe(
    offsets: Array, data: Array, classes: Array, fold: Array, table: Array, meanings: Array
) -> tuple[Array, Array]:
    """For each distinct word: its key and BASE to the power of its pieces; its bits, user type and case."""
    keys, facts = np.empty((len(offsets) - 1, 2), np.uint64), np.zeros((len(offsets) - 1, 3), np.int64)
    forms = np.zeros(len(keys), np.uint64)
    for word in range(len(keys)):
        start, end = offsets[word], offsets[word + 1]
        facts[word, 0] = _traits(data, start, end, classes, fold)
        for reading in range(2 if start < end and 0x30 <= data[start] <= 0x39 else 1):
            at, key, power, case = start, np.uint64(0), np.uint64(1), -1
            while at < end:
                at, piece, case = next_piece(data, at, end, classes, fold, case, reading == 1)
                if piece:
                    key, power = key * BASE + piece, power * BASE
            if reading:
                forms[word] = key
            else:
                keys[word, 0], keys[word, 1], facts[word, 2] = key, power, case
    # A loop of its own, so that the processor overlaps the cache misses.
    for word in range(len(keys)):
        row, case = find(table, keys[word, 0]), max(facts[word, 2], SMALL)
        if row >= 0:
            facts[word, 0] |= meanings[row, case, 0]
            facts[word, 1] = meanings[row, case, 1]
        row = find(table, forms[word]) if forms[word] else -1
        if row >= 0:
            facts[word, 0] |= meanings[row, CAPITALS, 0] & ~PREFIX
    return keys, facts


@kernel()
def _match(
    words: Array,
    edges: Array,
    starts: Array,
    ends: Array,
    keys: Array,
    facts: Array,
    table: Array,
    meanings: Array,
) -> tuple[Array, Array, Array, Array]:
    masks, phrases = np.zeros(len(words), np.int64), np.empty(len(words), np.int64)
    lengths, listed = np.ones(len(words), np.int32), np.empty((len(words), 3), np.int32)
    n_listed, taken = 0, 0
    for sentence in range(len(edges) - 1):
        first, stop = edges[sentence], edges[sentence + 1]
        for i in range(first, stop):
            word = np.uint32(words[i])
            mask, label, label_stop = facts[word, 0], facts[word, 1], i + 1
            masks[i] |= mask
            phrases[i] = mask
            if mask & (DOT | DASH) and first < i < stop - 1:
                # What another tokeniser would have left inside the word: "Corp." and "Jean-Luc".
                if mask & DOT and masks[i - 1] & (INITIAL | ABBREVIATION):
                    masks[i] |= GLUE
                touching = ends[i - 1] == starts[i] and ends[i] == starts[i] + 1 == starts[i + 1]
                if mask & DASH and touching and masks[i - 1] & facts[words[i + 1], 0] & CAP:
                    masks[i] |= GLUE
            if mask & PREFIX:
                key, case = keys[word, 0], max(facts[word, 2], SMALL)
                for j in range(i + 1, stop):
                    word = np.uint32(words[j])
                    if keys[word, 1] == 1:  # no pieces
                        continue
                    key = key * keys[word, 1] + keys[word, 0]
                    case = case if facts[word, 2] < 0 else facts[word, 2]
                    row = find(table, key)
                    if row < 0:
                        break
                    mask = meanings[row, case, 0]
                    if mask & ~PREFIX:
                        phrases[i], lengths[i] = mask, j + 1 - i
                        masks[i] |= mask
                        is_name = mask & ~meanings[row, SMALL, 0] & ~PREFIX
                        for k in range(i + 1, j + 1):
                            masks[k] |= mask | (INSIDE if is_name else 0)
                    if meanings[row, case, 1]:
                        label, label_stop = meanings[row, case, 1], j + 1
                    if not mask & PREFIX:
                        break
            if label and i >= taken:
                listed[n_listed, 0], listed[n_listed, 1], listed[n_listed, 2] = i, label_stop, label
                n_listed, taken = n_listed + 1, label_stop
    return masks, phrases, lengths, listed[:n_listed]
