"""The two representations of a noun phrase in Petasis et al. Neither holds a word form."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from nerc.arrays import Array, whole
from nerc.corpus import Corpus
from nerc.learners.phrases.phrases import Phrases
from nerc.learners.phrases.symbols import codes_in, count_matrix, domain_of
from nerc.linguistics.nouns import LONGEST
from nerc.storage import storable

MISSING = "?"
KINDS = {"tag": "POS", "gazetteer": "gazetteer"}  # the token columns, and their names in a rule
PLACES = ("word -2", "word -1", *(f"word {n + 1}" for n in range(LONGEST)), "word +1", "word +2")


def window(corpus: Corpus, phrases: Phrases) -> Array:
    """The token at each of ``PLACES``; -1 past the end of the phrase, or of the sentence."""
    inside = phrases.first[:, None] + np.arange(LONGEST)
    before, after = (
        [phrases.neighbour(corpus, distance) for distance in side] for side in ((-2, -1), (1, 2))
    )
    return np.column_stack([*before, np.where(inside < phrases.stop[:, None], inside, -1), *after])


@storable
@dataclass(frozen=True)
class SymbolicVector:
    """The 28 values of section 3.3: a part of speech and a gazetteer tag for each of 14 words.

    Attributes
    ----------
    padded : bool
        Whether an absent word is a value of its own. In the paper it is missing information, so the
        tree cannot test a phrase's length.
    """

    domains: dict[str, pa.Array]
    padded: bool

    @classmethod
    def fit(cls, corpus: Corpus, padded: bool = False) -> "SymbolicVector":
        return cls({kind: domain_of(whole(corpus.tokens[kind])) for kind in KINDS}, padded)

    def transform(self, corpus: Corpus, phrases: Phrases) -> Array:
        """Places in ``values``, and -1 for what is missing or was never seen."""
        tokens = window(corpus, phrases)
        columns = [
            np.append(codes_in(whole(corpus.tokens[kind]), domain), len(domain) if self.padded else -1)[
                tokens
            ]
            for kind, domain in self.domains.items()
        ]
        return np.stack(columns, axis=2).reshape(len(phrases), len(KINDS) * len(PLACES))

    def names(self) -> list[str]:
        return [f"{kind} of {place}" for place in PLACES for kind in KINDS.values()]

    def values(self) -> list[list[str]]:
        """For each column, what its codes stand for. The last entry, which -1 also picks, is "?"."""
        return [[*domain.to_pylist(), MISSING] for domain in self.domains.values()] * len(PLACES)


@storable
@dataclass(frozen=True)
class SummedVector:
    """Section 3.4: tags are orthogonal, and the words before, inside and after the phrase are each summed.

    A word in several gazetteer lists counts once in each, which the paper leaves open.
    """

    tags: pa.Array
    lists: list[str]

    @classmethod
    def fit(cls, corpus: Corpus) -> "SummedVector":
        joined = domain_of(whole(corpus.tokens["gazetteer"])).to_pylist()
        return cls(
            domain_of(whole(corpus.tokens["tag"])), sorted({n for tag in joined for n in tag.split("+")})
        )

    def transform(self, corpus: Corpus, phrases: Phrases) -> sparse.csr_matrix:
        tokens, gazetteer = window(corpus, phrases), whole(corpus.tokens["gazetteer"])
        joined = domain_of(gazetteer)
        split = [[name in tag.split("+") for name in self.lists] for tag in joined.to_pylist()]
        members = sparse.csr_matrix(np.array(split, np.float32).reshape(len(joined), len(self.lists)))
        tags, lists = codes_in(whole(corpus.tokens["tag"]), self.tags), codes_in(gazetteer, joined)
        parts = []
        for group in (tokens[:, :2], tokens[:, 2:-2], tokens[:, -2:]):
            rows, at = np.nonzero(group >= 0)[0], group[group >= 0]
            parts.append(count_matrix(len(phrases), [(rows, tags[at], len(self.tags))]))
            parts.append(count_matrix(len(phrases), [(rows, lists[at], len(joined))]) @ members)
        return sparse.hstack(parts, format="csr")

    def names(self) -> list[str]:
        values = [*self.tags.to_pylist(), *self.lists]
        return [f"{value} {part}" for part in ("before", "inside", "after") for value in values]
