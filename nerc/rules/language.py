"""Telling a corpus's language from its function words."""

import numpy as np
import pyarrow.compute as pc

from nerc.arrays import strings, to_numpy
from nerc.corpus import Corpus
from nerc.rules.lists import function_words, languages

UNKNOWN = "und"
# Function words make up a third of running text in most of these languages, and a sixth in Finnish.
MIN_SHARE = 0.1
# A related language shares a few frequent words, but not the breadth of a list.
MIN_BREADTH = 0.45


def recognise_language(corpus: Corpus) -> str:
    """The code of the language whose function words cover most of the text, or ``und``."""
    vocabulary = pc.utf8_lower(corpus.vocabulary)
    counts = np.bincount(corpus.word_ids, minlength=len(vocabulary)) * to_numpy(pc.utf8_is_alpha(vocabulary))
    best, most = UNKNOWN, MIN_SHARE * counts.sum()
    for lang in languages():
        words = function_words(lang)
        hits = counts[to_numpy(pc.is_in(vocabulary, strings(words)))]
        expected = min(len(words), np.sqrt(hits.sum()))
        if hits.sum() > most and np.count_nonzero(hits) >= MIN_BREADTH * expected:
            best, most = lang, hits.sum()
    return best
