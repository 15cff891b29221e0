"""The features of the general phrase classifiers, each with a name that a person can read."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import softmax

from nerc.arrays import Array, coded, to_numpy, whole
from nerc.features.features import Features
from nerc.hashing import hash_strings
from nerc.learners.phrases.memory import Memory, blocks_of, joined, phrase_hashes
from nerc.learners.phrases.phrases import Phrases, gold_classes, gold_phrases, token_classes
from nerc.learners.phrases.symbols import codes_in, count_matrix, domain_of, token_column, values_at
from nerc.storage import storable

# How much each memory counts towards the overall guess at a type. They overlap, so most get less than 1.
_WEIGHTS = {
    "phrase": 1.0,
    "first word": 0.5,
    "last word": 0.3,
    "word before": 0.7,
    "two words before": 0.5,
    "word after": 0.4,
    "two words after": 0.3,
    "ending": 0.3,
    "shape": 0.3,
    "tagging": 0.7,
    "words": 0.7,
}
_PLACES = ("word before", "first word", "last word", "word after")


@storable
@dataclass(frozen=True)
class Evidence:
    """Turns phrases into rows: numbers first, then a column of 0 or 1 per value of each symbolic feature.

    The numbers say how the phrase, its words and its neighbours were labelled in training, so a small tree
    can use a whole vocabulary. The symbols are shapes, gazetteer tags and the base taggers' verdicts.

    Attributes
    ----------
    words : int
        How many of the most frequent words get a column of their own in each position.
    """

    labels: list[str]
    words: int
    memories: dict[str, Memory]
    domains: dict[str, pa.Array]

    @classmethod
    def fit(
        cls, features: Features, phrases: Phrases, boundary: Array, words: int
    ) -> tuple["Evidence", sparse.csr_matrix]:
        """The encoder, and the rows of the training phrases."""
        corpus, width = features.corpus, 1 + len(features.corpus.labels)
        examples = Phrases.union(phrases, gold_phrases(corpus)[0])
        rows = np.searchsorted(examples.keys, phrases.keys)
        classes, blocks = gold_classes(corpus, examples), blocks_of(examples.first, len(corpus.tokens))
        memories, counts = {}, {}
        for name, keys in _keys(features, examples):
            memories[name] = Memory.fit(keys, classes, width)
            counts[name] = memories[name].recall_elsewhere(
                (keys[rows], blocks[rows]), (keys, blocks), classes
            )
        keys, classes = _hashes(features, "word"), token_classes(corpus)
        blocks, asked = blocks_of(np.arange(len(keys)), len(keys)), _nearby(features, phrases)
        memories["words"] = Memory.fit(keys, classes, width)
        counts["words"] = memories["words"].recall_elsewhere(
            (keys[asked], blocks[asked]), (keys, blocks), classes
        )
        symbols = list(_symbols(features, phrases, words > 0))
        rare = 2 if words else max(2, len(phrases) // 200)
        domains = {name: domain_of(values, rare, words or 30) for name, _, values in symbols}
        encoder = cls(corpus.labels, words, memories, domains)
        return encoder, encoder._rows(features, phrases, boundary, counts, symbols)

    def transform(self, features: Features, phrases: Phrases, boundary: Array) -> sparse.csr_matrix:
        counts = {name: self.memories[name].recall(keys) for name, keys in _keys(features, phrases)}
        counts["words"] = self.memories["words"].recall(_hashes(features, "word")[_nearby(features, phrases)])
        return self._rows(
            features, phrases, boundary, counts, list(_symbols(features, phrases, self.words > 0))
        )

    def names(self) -> list[str]:
        """What each column holds."""
        return [
            "boundary tagger's score",
            "1 / length",
            "familiarity of the phrase",
            *(f"entity rate by {name}" for name in _WEIGHTS if name != "words"),
            *(f"{place} inside entities" for place in _PLACES),
            *(
                f"{label} rate by {name}"
                for name in ("phrase", "words", "all clues")
                for label in self.labels
            ),
            *(f"{name} = {value}" for name, domain in self.domains.items() for value in domain.to_pylist()),
        ]

    def _rows(
        self,
        features: Features,
        phrases: Phrases,
        boundary: Array,
        counts: dict[str, Array],
        symbols: list[tuple[str, Array, pa.DictionaryArray]],
    ) -> sparse.csr_matrix:
        totals = self.memories["phrase"].counts.sum(axis=0)[1:] + 1
        prior = totals / totals.sum()
        # One imagined example, shared out by the prior, keeps a rare key from looking certain.
        types = {
            name: (c[:, 1:] + prior) / (c[:, 1:].sum(axis=1, keepdims=True) + 1) for name, c in counts.items()
        }
        entity = {name: (c[:, 1:].sum(axis=1) + 0.25) / (c.sum(axis=1) + 0.5) for name, c in counts.items()}
        nearby = _nearby(features, phrases)
        tokens, rows = phrases.tokens()
        mean = sparse.csr_matrix(
            (1 / phrases.lengths[rows], (rows, np.searchsorted(nearby, tokens))), (len(phrases), len(nearby))
        )
        types["words"] = mean @ types["words"]
        inside = entity.pop("words")
        clues = np.log(prior) + sum(weight * np.log(types[name] / prior) for name, weight in _WEIGHTS.items())
        numbers = [
            boundary,
            1 / phrases.lengths,
            1 - 1 / (1 + counts["phrase"].sum(axis=1)),
            *entity.values(),
            *(np.where(at < 0, 0, inside[np.searchsorted(nearby, at)]) for at in _places(features, phrases)),
            types["phrase"],
            types["words"],
            softmax(clues / 2, axis=1),
        ]
        blocks = (
            (rows, codes_in(v, self.domains[name]), len(self.domains[name])) for name, rows, v in symbols
        )
        dense = sparse.csr_matrix(np.column_stack(numbers).astype(np.float32).round(2))
        return sparse.hstack([dense, count_matrix(len(phrases), blocks)], format="csr")


def _places(features: Features, phrases: Phrases) -> list[Array]:
    """The tokens at ``_PLACES``."""
    before, after = (phrases.neighbour(features.corpus, distance) for distance in (-1, 1))
    return [before, phrases.first, phrases.stop - 1, after]


def _nearby(features: Features, phrases: Phrases) -> Array:
    """The tokens in or beside a phrase, in order."""
    wanted = np.zeros(len(features.corpus.tokens) + 1, np.bool_)
    for tokens in (phrases.tokens()[0], *_places(features, phrases)):
        wanted[tokens] = True
    return np.flatnonzero(wanted[:-1])


def _hashes(features: Features, name: str) -> Array:
    if name in features.words.column_names:
        return hash_strings(features.words[name])[features.corpus.word_ids]
    column = whole(features.corpus.tokens[name])
    return hash_strings(column.dictionary)[to_numpy(column)]


def _tag_columns(features: Features) -> list[str]:
    return [*features.bases, *({"gazetteer"} & set(features.corpus.tokens.column_names))]


def _keys(features: Features, phrases: Phrases) -> Iterator[tuple[str, Array]]:
    """The key of each phrase in each memory, in the order of ``_WEIGHTS``."""
    lower, shape = (np.append(_hashes(features, name), np.uint64(0)) for name in ("lower", "long_shape"))
    before, first, last, after = _places(features, phrases)
    several = (phrases.lengths > 1).astype(np.uint64)
    yield "phrase", phrase_hashes(lower, phrases)
    yield "first word", joined(lower[first], several)
    yield "last word", joined(lower[last], several)
    yield "word before", lower[before]
    yield "two words before", joined(lower[phrases.neighbour(features.corpus, -2)], lower[before])
    yield "word after", lower[after]
    yield "two words after", joined(lower[after], lower[phrases.neighbour(features.corpus, 2)])
    yield "ending", joined(_hashes(features, "suffix3")[last], shape[last])
    yield "shape", phrase_hashes(shape, phrases)
    columns = [_hashes(features, name) for name in _tag_columns(features)]
    yield "tagging", joined(several, *(column[at] for column in columns for at in (first, last)))


def _symbols(
    features: Features, phrases: Phrases, words: bool
) -> Iterator[tuple[str, Array, pa.DictionaryArray]]:
    """Each symbolic feature: its name, the phrase that each value describes, and the values."""
    rows, places = np.arange(len(phrases)), dict(zip(_PLACES, _places(features, phrases)))
    for name in features.bases:
        yield f"{name.removeprefix('base_')} verdict", rows, _verdicts(features, name, phrases)
    for name in ("shape", *_tag_columns(features)[len(features.bases) :]):
        column = token_column(features, name)
        for place, tokens in places.items():
            yield f"{name} of {place}", rows, values_at(column, tokens)
    if words:
        lower = token_column(features, "lower")
        for distance, place in ((-2, "second word before"), (2, "second word after")):
            places[place] = phrases.neighbour(features.corpus, distance)
        for place, tokens in places.items():
            yield place, rows, values_at(lower, tokens)
        tokens, owners = phrases.tokens()
        yield "a word", owners, values_at(lower, tokens)
        for name, place in (("prefix3", "first word"), ("suffix2", "last word"), ("suffix4", "last word")):
            yield f"{name} of {place}", rows, values_at(token_column(features, name), places[place])


def _verdicts(features: Features, column: str, phrases: Phrases) -> pa.DictionaryArray:
    """What a base tagger made of each phrase: its type, or a type that it only touches, or nothing."""
    tags = whole(features.corpus.tokens[column])
    types = [name[2:] for name in tags.dictionary.to_pylist()]
    first, last = to_numpy(tags)[phrases.first], to_numpy(tags)[phrases.stop - 1]
    spans = Phrases.of_base(features.corpus, column)
    exact = phrases.values_from(spans, np.ones(len(spans))) > 0
    codes = np.where(np.array([bool(name) for name in types])[first], first, last)
    names = [*(f"overlaps {name}" if name else "nothing" for name in types), *types]
    return coded(codes + len(types) * exact, names)
