"""The linear model's features as numbers, for a corpus that it will go over many times."""

from typing import NamedTuple

import numpy as np

from nerc.arrays import Array
from nerc.features.features import Features
from nerc.hashing import numbered
from nerc.kernels import kernel
from nerc.learners.sequence.rows import REACH, WINDOW, neighbour
from nerc.learners.sequence.templates import Templates


class Numbering(NamedTuple):
    """Feature 0 is none. Word features follow, ``WINDOW`` to a key, and then token features.

    Attributes
    ----------
    sentences, words : ndarray
        Each token's sentence and word.
    of_words : ndarray of shape (n_words + 1, n_word_templates)
        The first feature of each word's key; the last row is for beyond a sentence's edge.
    reaches : ndarray
        How far from a token each word template is read.
    of_tokens : ndarray of shape (n_tokens, n_token_templates)
    """

    sentences: Array
    words: Array
    of_words: Array
    reaches: Array
    of_tokens: Array


def number_features(templates: Templates, features: Features) -> tuple[Numbering, Array, Array]:
    """The numbering, and the word keys and token keys in its order."""
    word_keys, ids = numbered(templates.word_keys(features))
    of_words = np.ascontiguousarray(ids.T * WINDOW + 1)
    everywhere, count = np.arange(len(features.sentences)), len(word_keys) * WINDOW + 1
    of_tokens, token_keys = np.empty((len(everywhere), len(templates.tokens)), np.int32), []
    for t in range(len(templates.tokens)):
        [keys] = templates.token_keys(features, everywhere, slice(t, t + 1))
        distinct, ids = numbered(keys)
        of_tokens[:, t] = np.where(keys == 0, 0, ids + count)
        token_keys.append(distinct)
        count += len(distinct)
    reaches = np.array([reach for _, reach in templates.words])
    numbering = Numbering(features.sentences, features.corpus.word_ids, of_words, reaches, of_tokens)
    return numbering, word_keys, np.concatenate(token_keys)


@kernel(inline="always")
def list_features(
    token: int, sentences: Array, words: Array, of_words: Array, reaches: Array, of_tokens: Array, out: Array
) -> None:
    """Write a token's features into ``out``. The arguments between those two are a ``Numbering``."""
    count = 0
    for template in range(len(reaches)):
        for offset in range(-reaches[template], reaches[template] + 1):
            other = neighbour(sentences, token, offset)
            out[count] = of_words[words[other] if other >= 0 else -1, template] + offset + REACH
            count += 1
    for template in range(of_tokens.shape[1]):
        out[count + template] = of_tokens[token, template]
