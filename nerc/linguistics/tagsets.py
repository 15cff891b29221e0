"""Solorio's reduced tags, from the tag sets that corpora come with."""

import re

import numpy as np
import pyarrow as pa

from nerc.arrays import coded, to_numpy

# With the four entity types of CoNLL-2002, these make the sixteen values of the paper's Table 1.
REDUCED = {
    "N": "noun",
    "A": "adjective",
    "P": "pronoun",
    "F": "punctuation mark",
    "D": "determiner",
    "V": "verb",
    "S": "preposition",
    "R": "adverb",
    "T": "article",
    "C": "conjunction",
    "M": "numeral",
    "I": "interjection",
}
_TAGSETS = {
    "Penn": {
        "N": r"NN(S|P|PS)?|FW|ADD|GW|XX",
        "A": r"JJ[RS]?|AFX",
        "P": r"PRP|WP|EX",
        "F": r"[^\w]+|-[LR][RSC]B-|SYM|HYPH|NFP|LS|_SP",
        "D": r"DT|PDT|WDT|PRP\$|WP\$",
        "V": r"VB[DGNPZ]?|MD",
        "S": r"IN|TO|POS",
        "R": r"RB[RS]?|WRB|RP",
        "C": r"CC",
        "M": r"CD",
        "I": r"UH",
    },
    "Universal": {
        "N": r"NOUN|PROPN|X",
        "A": r"ADJ",
        "P": r"PRON",
        "F": r"PUNCT|SYM|SPACE|\.",
        "D": r"DET",
        "V": r"VERB|AUX",
        "S": r"ADP",
        "R": r"ADV|PART|PRT",
        "C": r"[CS]?CONJ",
        "M": r"NUM",
        "I": r"INTJ",
    },
    # By position: category, then type, then any further features. The first pattern that fits counts.
    "EAGLES": {
        "T": r"(?i:DA|T[DI])\w*",
        "M": r"(?i:DN|PN|M[CO])\w*|(?i:[ZW])[a-z]?",
        "N": r"(?i:N[CP])\w*|[YX]",
        "A": r"(?i:A[QOP])\w*",
        "P": r"(?i:P[P0DXITRE])\w*",
        "F": r"(?i:F)[a-z]*",
        "D": r"(?i:D[DPTEI])\w*",
        "V": r"(?i:V[MAS])\w*",
        "S": r"(?i:SP)\w*",
        "R": r"(?i:R[GN])\w*",
        "C": r"(?i:C[CS])\w*",
        "I": r"(?i:I)",
    },
    # The Dutch part of CoNLL-2002.
    "WOTAN": {
        **{"N": "N|Misc", "A": "Adj", "P": "Pron", "F": "Punc", "V": "V", "S": "Prep"},
        **{"R": "Adv", "T": "Art", "C": "Conj", "M": "Num", "I": "Int"},
    },
}


def reduce_tag(tag: str, tagset: str) -> str | None:
    """The reduced tag, or None for a tag that the tag set lacks."""
    return next((name for name, pattern in _TAGSETS[tagset].items() if re.fullmatch(pattern, tag)), None)


def recognise_tagset(tags: pa.DictionaryArray) -> str | None:
    """The tag set that explains the most tokens, if it explains nine in ten."""
    names = tags.dictionary.to_pylist()
    counts = np.bincount(to_numpy(tags), minlength=len(names))
    explained = {
        tagset: sum(count for name, count in zip(names, counts) if count and reduce_tag(name, tagset))
        for tagset in _TAGSETS
    }
    best = max(explained, key=lambda tagset: explained[tagset])
    return best if explained[best] >= 0.9 * len(tags) else None


def reduce_tags(tags: pa.DictionaryArray, tagset: str) -> pa.DictionaryArray:
    """A column of tags as a column of ``REDUCED``, in that order. An unknown tag counts as a noun."""
    order = list(REDUCED)
    codes = [order.index(reduce_tag(name, tagset) or "N") for name in tags.dictionary.to_pylist()]
    return coded(np.array(codes, np.int32)[to_numpy(tags)], order)
