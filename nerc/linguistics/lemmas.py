"""Lemmas, from simplemma's dictionaries."""

from functools import cache, lru_cache

import pyarrow as pa
import simplemma

from nerc.arrays import strings


@cache
def _has_dictionary(lang: str) -> bool:
    try:
        simplemma.is_known("a", lang)
    except ValueError:
        return False
    return True


def lemmas(vocabulary: pa.Array, lang: str) -> pa.Array:
    """The lemma of each word in lower case; the word itself in a language without a dictionary."""
    return strings([_lemma(word, lang) for word in vocabulary.to_pylist()])


@lru_cache(maxsize=1 << 17)
def _lemma(word: str, lang: str) -> str:
    return (simplemma.lemmatize(word, lang) if word.isalpha() and _has_dictionary(lang) else word).lower()


@lru_cache(maxsize=1 << 15)
def is_common_word(word: str, lang: str) -> bool:
    """Whether the dictionary takes a capitalised word for a form of one in lower case."""
    return (
        _has_dictionary(lang) and simplemma.is_known(word, lang) and simplemma.lemmatize(word, lang).islower()
    )
