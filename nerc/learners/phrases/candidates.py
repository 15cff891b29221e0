"""The phrases worth classifying, found without part-of-speech tags and in any language."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, to_numpy, whole
from nerc.corpus import Corpus
from nerc.features.features import Features
from nerc.learners.phrases.phrases import Phrases, candidate_recall, gold_phrases
from nerc.learners.phrases.symbols import codes_in, domain_of, token_column, values_at
from nerc.learners.protocols import Predictor
from nerc.models.catalog import make_learner
from nerc.settings import Settings
from nerc.storage import storable

# Below this share of the training entities, capitals and base taggers are not enough.
ENOUGH_RECALL = 0.85
_MOST_RUNS, _WIDEST_GAP, _LONGEST_QUOTE = 4, 3, 10
_QUOTES = ['"', "“", "”", "«", "»", "„", "``", "''"]


def capitalised(features: Features) -> Array:
    """Whether each token has a capital letter."""
    return to_numpy(pc.match_substring(features.words["shape"], "X"))[features.corpus.word_ids]


def chains(corpus: Corpus, runs: Phrases, joins: Array) -> Phrases:
    """The runs, and each series of them with only a few joining tokens between: Bank of New York."""
    sentence, blocked = to_numpy(corpus.tokens["sentence"]), np.append(0, np.cumsum(~joins))
    ends, starts = runs.stop[:-1], runs.first[1:]
    linked = (
        (starts - ends <= _WIDEST_GAP)
        & (blocked[starts] == blocked[ends])
        & (sentence[starts] == sentence[ends - 1])
    )
    breaks, parts = np.append(0, np.cumsum(~linked)), [runs]
    for step in range(1, _MOST_RUNS):
        rows = np.flatnonzero(breaks[step:] == breaks[:-step])
        parts.append(Phrases(runs.first[rows], runs.stop[rows + step]))
    return Phrases.union(*parts)


def quotations(corpus: Corpus) -> Phrases:
    """The short stretches between quotation marks, where titles stand."""
    marks = np.flatnonzero(to_numpy(pc.is_in(corpus.vocabulary, strings(_QUOTES)))[corpus.word_ids])
    sentence = to_numpy(corpus.tokens["sentence"])[marks]
    opens = (np.arange(len(marks)) - np.searchsorted(sentence, sentence))[:-1] % 2 == 0
    rows = np.flatnonzero(opens & (np.diff(sentence) == 0) & (np.diff(marks) <= _LONGEST_QUOTE + 1))
    return Phrases(marks[rows] + 1, marks[rows + 1])


@storable
@dataclass(frozen=True)
class Finder:
    """Candidates: the base taggers' spans, capitalised words, quotations, and a boundary tagger's spans.

    Attributes
    ----------
    joiners : pyarrow.Array
        The words without a capital that stand inside the training entities, such as "of".
    boundaries : Predictor or None
        A sequence tagger that knows where entities are, but not their types.
    """

    joiners: pa.Array
    boundaries: Predictor | None = None

    @classmethod
    def fit(cls, features: Features, learned: bool | None, seed: int) -> tuple["Finder", Phrases, Array]:
        """The finder, with what ``find`` gives for the training corpus.

        ``learned`` says whether to train a boundary tagger; None trains one where the rest find too few.
        """
        corpus = features.corpus
        gold = gold_phrases(corpus)[0]
        inner = gold[gold.lengths > 2]
        tokens = Phrases(inner.first + 1, inner.stop - 1).tokens()[0]
        words = values_at(token_column(features, "word"), tokens[~capitalised(features)[tokens]])
        finder = cls(domain_of(words, at_least=max(2, len(gold) // 1000), at_most=30))
        plain = finder._plain(features)
        if not (candidate_recall(corpus, plain) < ENOUGH_RECALL if learned is None else learned):
            return finder, plain, np.zeros(len(plain))
        # The classifier must see the boundary tagger's mistakes, which it makes only on unseen text.
        folds = 2 if len(corpus.tokens) > 50_000 else 4
        part = corpus.document_edges[:-1] * folds // len(corpus.tokens)
        found, scores = [Phrases(gold.first[:0], gold.stop[:0])], [np.zeros(0)]
        for fold in np.unique(part):
            training, held_out = features.take(np.flatnonzero(part != fold)), np.flatnonzero(part == fold)
            if len(training.corpus.spans):
                phrases, score = _tagged(_train_boundaries(training, seed), features.take(held_out))
                shift = corpus.document_edges[held_out[0]]
                found.append(Phrases(phrases.first + shift, phrases.stop + shift))
                scores.append(score)
        finder = replace(finder, boundaries=_train_boundaries(features, seed))
        if len(found) == 1:  # one document: there is no unseen text to be had
            return finder, *finder.find(features)
        return finder, *_merged(plain, Phrases.union(*found), np.concatenate(scores))

    def find(self, features: Features) -> tuple[Phrases, Array]:
        """The candidates in order, and the boundary tagger's score for each (0 if it did not find it)."""
        plain = self._plain(features)
        if self.boundaries is None:
            return plain, np.zeros(len(plain))
        return _merged(plain, *_tagged(self.boundaries, features))

    def _plain(self, features: Features) -> Phrases:
        corpus, capital = features.corpus, capitalised(features)
        runs = Phrases.runs(corpus, capital)
        names = chains(corpus, runs, codes_in(whole(corpus.tokens["word"]), self.joiners) >= 0)
        # The first word may be a title, or have its capital only because it opens the sentence.
        long = names[names.lengths > 1]
        long = long[capital[long.first + 1]]
        number = to_numpy(pc.starts_with(features.words["shape"], "d"))[corpus.word_ids]
        numbered = names[np.append(number, False)[names.neighbour(corpus, 1)]]
        quoted = quotations(corpus)
        quoted = quoted[quoted.lengths > 0]
        return Phrases.union(
            names,
            Phrases(long.first + 1, long.stop),
            Phrases(numbered.first, numbered.stop + 1),
            quoted[capital[quoted.first]],
            *(Phrases.of_base(corpus, column) for column in features.bases),
        )


def _train_boundaries(features: Features, seed: int) -> Predictor:
    spans = features.corpus.spans
    label = strings(["entity"]).cast(pa.string()).take(to_arrow(np.zeros(len(spans), np.int32)))
    untyped = features.corpus.with_spans(spans.set_column(spans.column_names.index("label"), "label", label))
    # A small corpus needs more passes to see as many examples, and can afford them.
    passes = int(np.clip(600_000 // max(len(untyped.tokens), 1), 4, 15))
    learner = make_learner("svm", Settings(seed=seed, options={"svm": {"passes": passes}}))
    return learner.fit(replace(features, corpus=untyped)).predictor_


def _tagged(boundaries: Predictor, features: Features) -> tuple[Phrases, Array]:
    spans = boundaries.predict(features)
    return Phrases(*features.corpus.token_ranges(spans)), to_numpy(spans["score"])


def _merged(plain: Phrases, tagged: Phrases, scores: Array) -> tuple[Phrases, Array]:
    phrases = Phrases.union(plain, tagged)
    return phrases, phrases.values_from(tagged, scores)
