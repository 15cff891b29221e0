"""The two representations of a noun phrase in Petasis et al. Neither holds a word form.

Both read the token columns ``tag`` and ``gazetteer``, and the ``Lexicon``'s tag for each whole phrase.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from nerc.arrays import Array, strings, to_numpy, whole
from nerc.corpus import Corpus
from nerc.learners.phrases.phrases import Phrases
from nerc.learners.phrases.symbols import codes_in, count_matrix, domain_of
from nerc.linguistics.nouns import LONGEST
from nerc.storage import storable

MISSING = "?"
PLACES = ("word -2", "word -1", *(f"word {n + 1}" for n in range(LONGEST)), "word +1", "word +2")
_BEFORE, _INSIDE, _AFTER = np.s_[:, :2], np.s_[:, 2:-2], np.s_[:, -2:]


def window(corpus: Corpus, phrases: Phrases) -> Array:
    """The token at each of ``PLACES``; -1 past the end of the phrase, or of the sentence."""
    inside = phrases.first[:, None] + np.arange(LONGEST)
    before, after = (
        [phrases.neighbour(corpus, distance) for distance in side] for side in ((-2, -1), (1, 2))
    )
    return np.column_stack([*before, np.where(inside < phrases.stop[:, None], inside, -1), *after])


def _gazetteer_tags(corpus: Corpus, listed: pa.DictionaryArray) -> list[str]:
    columns = whole(corpus.tokens["gazetteer"]), listed
    return sorted({tag for column in columns for tag in domain_of(column).to_pylist() if tag})


@storable
@dataclass(frozen=True)
class SymbolicVector:
    """The 28 values of section 3.3: a part of speech and a gazetteer tag for each of 14 words.

    The ``Lexicon``'s tag for the whole phrase, if it has one, stands in place of the first word's.

    Attributes
    ----------
    padded : bool
        Whether an absent word is a value of its own. In the paper it is missing information, so the
        tree cannot test a phrase's length.
    """

    tags: pa.Array
    gazetteers: pa.Array
    padded: bool

    @classmethod
    def fit(cls, corpus: Corpus, listed: pa.DictionaryArray, padded: bool = False) -> "SymbolicVector":
        return cls(domain_of(whole(corpus.tokens["tag"])), strings(_gazetteer_tags(corpus, listed)), padded)

    def transform(self, corpus: Corpus, phrases: Phrases, listed: pa.DictionaryArray) -> Array:
        """Places in ``values``, and -1 for what is missing or was never seen."""
        tokens = window(corpus, phrases)
        tags, lists = (
            np.append(codes_in(whole(corpus.tokens[name]), domain), len(domain) if self.padded else -1)[
                tokens
            ]
            for name, domain in (("tag", self.tags), ("gazetteer", self.gazetteers))
        )
        own, first = codes_in(listed, self.gazetteers), PLACES.index("word 1")
        lists[:, first] = np.where(own >= 0, own, lists[:, first])
        return np.stack([tags, lists], axis=2, dtype=np.int32).reshape(len(phrases), 2 * len(PLACES))

    def names(self) -> list[str]:
        return [f"{kind} of {place}" for place in PLACES for kind in ("POS", "gazetteer")]

    def values(self) -> list[list[str]]:
        """For each column, what its codes stand for. The last entry, which -1 also picks, is "?"."""
        return [[*domain.to_pylist(), MISSING] for domain in (self.tags, self.gazetteers)] * len(PLACES)


@storable
@dataclass(frozen=True)
class SummedVector:
    """Section 3.4: tags are orthogonal, and the words before, inside and after the phrase are each summed.

    A word in several gazetteer lists counts once in each, which the paper leaves open.
    """

    tags: pa.Array
    lists: list[str]

    @classmethod
    def fit(cls, corpus: Corpus, listed: pa.DictionaryArray) -> "SummedVector":
        lists = {name for tag in _gazetteer_tags(corpus, listed) for name in tag.split("+")}
        return cls(domain_of(whole(corpus.tokens["tag"])), sorted(lists))

    def transform(self, corpus: Corpus, phrases: Phrases, listed: pa.DictionaryArray) -> sparse.csr_matrix:
        tokens, gazetteer, height = window(corpus, phrases), whole(corpus.tokens["gazetteer"]), len(phrases)
        tags, members, parts = codes_in(whole(corpus.tokens["tag"]), self.tags), self._members(gazetteer), []
        for part in (_BEFORE, _INSIDE, _AFTER):
            rows, at = np.nonzero(tokens[part] >= 0)[0], tokens[part][tokens[part] >= 0]
            lists = count_matrix(height, [(rows, to_numpy(gazetteer)[at], members.shape[0])]) @ members
            if part is _INSIDE:
                own = count_matrix(height, [(rows, to_numpy(listed)[rows], len(listed.dictionary))])
                lists += own @ self._members(listed)
            parts += [count_matrix(height, [(rows, tags[at], len(self.tags))]), lists]
        return sparse.hstack(parts, format="csr")

    def names(self) -> list[str]:
        values = [*self.tags.to_pylist(), *self.lists]
        return [f"{value} {part}" for part in ("before", "inside", "after") for value in values]

    def _members(self, joined: pa.DictionaryArray) -> sparse.csr_matrix:
        """For each tag in a dictionary, the lists that it names."""
        split = [[name in tag.split("+") for name in self.lists] for tag in joined.dictionary.to_pylist()]
        return sparse.csr_matrix(np.array(split, np.float32).reshape(len(split), len(self.lists)))
