"""A second opinion on a phrase's label, from a classifier of whole phrases."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from nerc.arrays import Array, ranges, to_numpy
from nerc.evaluation.folds import units
from nerc.features.features import Features, dequantise
from nerc.hashing import numbered

_FOLDS = 5
_NEARBY_TOKENS = 500


class PhraseKeys(NamedTuple):
    """Hashes that are equal for mentions which are likely to mean the same."""

    phrase: Array
    phrase_in_story: Array
    phrase_nearby: Array
    last_word_in_story: Array
    phrase_after_word: Array
    phrase_before_word: Array
    first_word: Array
    last_word: Array
    neighbours: Array


def _both(first: Array, second: Array) -> Array:
    mixed = (first.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + second.astype(np.uint64)) * np.uint64(
        0xBF58476D1CE4E5B9
    )
    return mixed ^ (mixed >> np.uint64(31))


def _at(features: Features, name: str, tokens: Array) -> Array:
    return features.hashes(name)[features.corpus.word_ids.take(tokens, mode="clip")]


def _stories(features: Features, tokens: Array) -> Array:
    return units(features.corpus)[to_numpy(features.corpus.tokens["doc"])[tokens]]


def phrase_keys(features: Features, first: Array, stop: Array) -> PhraseKeys:
    tokens, lengths = ranges(first, stop), stop - first
    words = _both(_at(features, "word", tokens), tokens - np.repeat(first, lengths))
    phrase, story = np.add.reduceat(words, np.cumsum(lengths) - lengths), _stories(features, first)
    before, after = _at(features, "lower", first - 1), _at(features, "lower", stop)
    # Mentions are near while no long stretch without the phrase parts them, whatever the documents' edges.
    order = np.lexsort((first, phrase))
    nearby = np.empty(len(first), np.int64)
    nearby[order] = np.cumsum(np.diff(first[order], prepend=0) > _NEARBY_TOKENS)
    return PhraseKeys(
        phrase,
        _both(phrase, story),
        _both(phrase, nearby),
        _both(_at(features, "word", stop - 1), story),
        _both(phrase, before),
        _both(phrase, after),
        _at(features, "lower", first),
        _at(features, "lower", stop - 1),
        _both(before, after),
    )


def token_keys(features: Features) -> list[Array]:
    """Hashes that are equal for tokens of the same word, and of the same word beside the same neighbour."""
    word = features.hashes("word")[features.corpus.word_ids]
    return [word, _both(word, np.roll(word, 1)), _both(word, np.roll(word, -1))]


def phrase_matrix(
    features: Features, first: Array, stop: Array, keys: PhraseKeys, gold: tuple[Array, Array, Array]
) -> csr_array:
    """A row of indicators per phrase: its words, their endings and tags, and two words on either side.

    The types of the entities next to it count as well, since the names in a list are of a kind. ``gold`` is
    the first token, stop and type of each.
    """
    last = stop - 1
    before, after = _at(features, "lower", first - 1), _at(features, "lower", stop)
    values = [keys.phrase, keys.phrase_in_story, np.minimum(stop - first, 4), before, after]
    values += [
        _both(before, _at(features, "lower", first - 2)),
        _both(after, _at(features, "lower", stop + 1)),
    ]
    values += [_at(features, name, first) for name in ("lower", "shape", "prefix3")]
    values += [_at(features, name, last) for name in ("lower", "suffix2", "suffix3")]
    values += [_at(features, "lower", first - 2), _at(features, "lower", stop + 1), keys.neighbours]
    for name in sorted({"cluster", "fine_cluster"} & set(features.words.column_names)):
        values += [_at(features, name, t) for t in (first - 2, first - 1, first, last, stop, stop + 1)]
    ending, starting = np.zeros((2, len(features.corpus.tokens) + 4), np.int64)
    ending[gold[1]] = starting[gold[0]] = gold[2] + 1
    for types, edge, step, word in ((ending, first, -1, before), (starting, stop, 1, after)):
        nearby = [types[edge + step * gap] for gap in range(3)]
        values.append(_both(np.select([found > 0 for found in nearby], nearby), word))
    for name in sorted({"gazetteer", *features.bases} & set(features.corpus.tokens.column_names)):
        codes = to_numpy(features.corpus.tokens[name])
        values += [codes[first], codes[last], codes[np.maximum(first - 1, 0)]]
    rows = [np.arange(len(first))] * len(values)
    tokens = ranges(first, stop)
    words = _at(features, "lower", tokens)
    values += [words, _both(words, _stories(features, tokens))]
    rows += [np.repeat(rows[0], stop - first)] * 2
    columns = numbered(np.concatenate([_both(value, np.full(1, i)) for i, value in enumerate(values)]))[1]
    return csr_array((np.ones(len(columns)), (np.concatenate(rows), columns))).sign()


def phrase_vectors(features: Features, first: Array, stop: Array) -> Array:
    """A row per phrase: the mean of its words' vectors, and those of its first word and its neighbours."""
    assert features.vectors is not None
    vectors, words, lengths = dequantise(features.vectors), features.corpus.word_ids, stop - first
    total = np.add.reduceat(vectors[words[ranges(first, stop)]], np.cumsum(lengths) - lengths)
    around = (vectors[words.take(tokens, mode="clip")] for tokens in (first, first - 1, stop))
    return np.hstack([total / lengths[:, None], *around], dtype=np.float32)


def cross_predict(X: csr_array | Array, y: Array, n_classes: int, known: Array, seed: int) -> Array:
    """Each phrase's class probabilities, from a model of other phrases among the ``known``.

    Indicators get a logistic regression, and vectors a small network. The folds are of mentions, not
    documents: the aim is to check labels, not to foresee scores on new text.
    """
    if isinstance(X, csr_array):
        X, model = X[:, X[known].sum(axis=0) > 1], LogisticRegression(max_iter=60)
    else:
        model = MLPClassifier((64,), alpha=0.05, learning_rate_init=3e-3, max_iter=10, random_state=seed)
    fold = np.random.default_rng(seed).integers(_FOLDS, size=len(y))
    result = np.full((len(y), n_classes), 1 / n_classes)
    for k in range(_FOLDS):
        training, held_out = known & (fold != k), fold == k
        if len(np.unique(y[training])) > 1 and held_out.any() and X.shape[1]:
            with warnings.catch_warnings(), threadpool_limits(1):
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                model.fit(X[training], y[training])
            result[held_out] = 0
            result[np.ix_(held_out, model.classes_)] = model.predict_proba(X[held_out])
    return result
