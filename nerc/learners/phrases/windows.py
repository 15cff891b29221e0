"""Solorio's instances: a base tagger's spans and the words between them, each seen with its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nerc.arrays import Array, coded, strings, to_numpy, whole
from nerc.corpus import Corpus
from nerc.features.features import Features
from nerc.hashing import hash_strings
from nerc.learners.phrases.memory import phrase_hashes
from nerc.learners.phrases.phrases import Phrases
from nerc.learners.phrases.symbols import count_matrix
from nerc.linguistics.lemmas import lemmas
from nerc.storage import storable

CAPITALISATION = ("other", "digits", "first letter", "all letters")


def units_around(corpus: Corpus, spans: Phrases) -> Phrases:
    """The corpus cut into units: each of these spans is one, and so is each other token."""
    opens = np.ones(len(corpus.tokens) + 1, np.bool_)
    opens[Phrases(spans.first + 1, spans.stop).tokens()[0]] = False
    edges = np.flatnonzero(opens)
    return Phrases(edges[:-1], edges[1:])


def capitalisation(features: Features) -> pa.DictionaryArray:
    """For each token, one of ``CAPITALISATION``."""
    shape = features.words["long_shape"]
    tests = [
        to_numpy(pc.match_substring_regex(shape, pattern)) for pattern in (r"^X[^x]*X[^x]*$", "^X", "^d")
    ]
    return coded(np.select(tests, [3, 2, 1])[features.corpus.word_ids], CAPITALISATION)


def base_values(features: Features, column: str, pos: str, edges: bool = False) -> pa.DictionaryArray:
    """What the paper's handcrafted tagger says of a token: its entity type, or else its part of speech.

    ``edges`` keeps the B, I, E or S before the type.
    """
    tags, parts = whole(features.corpus.tokens[column]), whole(features.corpus.tokens[pos])
    names = tags.dictionary.to_pylist()
    outside = np.array([name == "O" for name in names], np.bool_)[to_numpy(tags)]
    values = [*(f"<{name if edges else name[2:]}>" for name in names), *parts.dictionary.to_pylist()]
    return coded(np.where(outside, len(names) + to_numpy(parts), to_numpy(tags)), strings(values))


@storable
@dataclass(frozen=True)
class Window:
    """One column of 0 or 1 for each value of each attribute of each unit in the window.

    Attributes
    ----------
    nee, features : bool
        Whether the attributes include the base taggers' output, and POS, lemma and capitalisation.
    pos : str
        The token column of parts of speech: ``reduced_tag`` or ``tag``.
    edges : bool
        Whether the base's output says where its spans begin and end.
    domains : list of ndarray
        For each attribute, the hashes of its values in training.
    """

    lang: str
    size: int
    nee: bool
    features: bool
    pos: str
    edges: bool
    domains: list[Array]

    def fitted(self, features: Features, units: Phrases) -> "Window":
        return replace(self, domains=[np.unique(values) for _, values in self._attributes(features, units)])

    def _attributes(self, features: Features, units: Phrases) -> Iterator[tuple[Array | None, Array]]:
        """Each attribute as a hash per unit. A unit of several words has the tags of its first.

        Such a unit's lemma is rarely seen twice, so the lemmas of its words come too, with their units.
        """
        corpus = features.corpus
        columns = [base_values(features, name, self.pos, self.edges) for name in features.bases if self.nee]
        if self.features:
            columns += [whole(corpus.tokens[self.pos]), capitalisation(features)]
            words = hash_strings(lemmas(corpus.vocabulary, self.lang))[corpus.word_ids]
            yield None, phrase_hashes(words, units)
            tokens, rows = units.tokens()
            several = units.lengths[rows] > 1
            yield rows[several], words[tokens[several]]
        for column in columns:
            yield None, hash_strings(column.dictionary)[to_numpy(column)[units.first]]

    def transform(self, features: Features, units: Phrases) -> sparse.csr_matrix:
        sentence, rows = to_numpy(features.corpus.tokens["sentence"])[units.first], np.arange(len(units))
        blocks = []
        for (owners, values), domain in zip(self._attributes(features, units), self.domains, strict=True):
            codes = np.searchsorted(domain, values)
            codes[np.append(domain, np.uint64(0))[codes] != values] = -1
            if owners is not None:
                blocks.append((owners, codes, len(domain)))
                continue
            for distance in range(-self.size, self.size + 1):
                at = (rows + distance).clip(0, len(rows) - 1)
                inside = (at == rows + distance) & (sentence[at] == sentence)
                blocks.append((rows, np.where(inside, codes[at], len(domain)), len(domain) + 1))
        return count_matrix(len(units), blocks)
