"""Noun phrases, which overlap and nest: both "George Black's garden" and "George Black"."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_numpy, whole
from nerc.features.features import Features
from nerc.learners.phrases.candidates import capitalised, chains
from nerc.learners.phrases.phrases import Phrases

LONGEST = 10  # words, as in Petasis et al.
_POSSESSIVES = ["'s", "’s", "'", "’"]


def noun_phrases(features: Features) -> Phrases:
    """The noun phrases of a corpus that a ``Linguist`` has annotated, in order.

    They are the simple phrases from determiner to head, the names inside those, names joined by
    prepositions and conjunctions, possessive phrases, and the spans of the base taggers.
    """
    corpus = features.corpus
    reduced = whole(corpus.tokens["reduced_tag"])

    def tagged(kinds: str) -> Array:
        return _among(reduced.dictionary, list(kinds))[to_numpy(reduced)]

    def spelt(words: list[str]) -> Array:
        return _among(corpus.vocabulary, words)[corpus.word_ids]

    opens = np.zeros(len(reduced) + 1, np.bool_)
    opens[corpus.sentence_edges] = True
    name = capitalised(features) & (tagged("NAM") | ~opens[:-1] & tagged("VRI"))
    names = Phrases.runs(corpus, name | _inside_a_word(features, name, spelt(["-", ".", "&", "/"])))
    possessive = spelt(_POSSESSIVES)
    joined = chains(corpus, names, (tagged("SCT") | possessive | spelt(["."])) & ~name)

    groups = Phrases.runs(corpus, (tagged("NAM") | name) & ~possessive)
    groups = groups[
        np.diff(np.append(0, np.cumsum(tagged("N") | name))[[groups.first, groups.stop]], axis=0)[0] > 0
    ]
    determined = np.append(tagged("DT"), False)[groups.neighbour(corpus, -1)]
    simple = Phrases(groups.first - determined, groups.stop)

    phrases = Phrases.union(
        chains(corpus, simple, possessive) if possessive.any() else simple,
        joined,
        *_parts(features, joined),
        *(Phrases.of_base(corpus, column) for column in features.bases),
    )
    return phrases[phrases.lengths <= LONGEST]


def _among(values: pa.Array, wanted: list[str]) -> Array:
    return to_numpy(pc.is_in(values.cast(pa.large_string()), strings(wanted)))


def _inside_a_word(features: Features, name: Array, marks: Array) -> Array:
    """The marks that tie two parts of a name together without a space: Coca-Cola, AT&T."""
    start, end = (to_numpy(features.corpus.tokens[edge]) for edge in ("start", "end"))
    inside = np.zeros(len(name), np.bool_)
    inside[1:-1] = marks[1:-1] & name[:-2] & name[2:] & (end[:-2] == start[1:-1]) & (end[1:-1] == start[2:])
    return inside


def _parts(features: Features, names: Phrases) -> list[Phrases]:
    """What stands on either side of a title, as in "Acme Chairman Ann Lee", and after a leading modifier."""
    gazetteer = whole(features.corpus.tokens["gazetteer"])
    title = to_numpy(pc.match_substring_regex(gazetteer.dictionary, r"(^|\+)title(\+|$)"))[
        to_numpy(gazetteer)
    ]
    capital = np.append(capitalised(features), False)
    tokens, rows = names.tokens()
    cut = title[tokens] | (tokens == names.first[rows]) & (names.lengths[rows] > 2)
    after, before = (
        cut & ~np.append(title, True)[tokens + 1] & capital[tokens + 1],
        title[tokens] & ~title[tokens - 1] & capital[tokens - 1],
    )
    return [
        Phrases(tokens[after] + 1, names.stop[rows[after]]),
        Phrases(names.first[rows[before]], tokens[before]),
    ]
