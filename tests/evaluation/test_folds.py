import numpy as np
import pyarrow as pa
import pytest

from nerc.corpus import Corpus, span_table
from nerc.errors import UserError
from nerc.evaluation.bootstrap import paired_bootstrap
from nerc.evaluation.folds import assign_folds, units
from nerc.evaluation.overlap import seen_names_across_folds, seen_share, seen_share_across_folds


def documents(texts, labels=None):
    n = len(texts)
    return Corpus.from_texts(texts, span_table(range(n), [0] * n, [1] * n, labels or ["A"] * n))


def running(texts, labels=None):
    corpus = documents(texts, labels)
    return Corpus(
        corpus.documents.append_column("continues", pa.array(np.arange(len(texts)) > 0)), corpus.spans
    )


SENTENCES = [f"Sentence {i} ." for i in range(3000)]


@pytest.mark.parametrize("length", [1, 2, 30, 100, 777])
def test_edges_stay_when_the_file_grows(length):
    assert np.array_equal(units(running(SENTENCES[:length])), units(running(SENTENCES))[:length])


def test_an_inserted_sentence_moves_few_edges():
    before = np.diff(units(running(SENTENCES)))[1500:]
    after = np.diff(units(running([*SENTENCES[:1400], "New .", *SENTENCES[1400:]])))[1501:]
    assert 20 < before.sum() < 80
    assert np.array_equal(before, after)


def test_a_repeated_sentence_joins_no_blocks():
    unit = units(running([text for sentence in SENTENCES[:500] for text in (sentence, "-")]))
    assert set(np.diff(unit)) == {0, 1}
    assert np.bincount(units(running(["-"] * 1000))).max() <= 80


def test_identical_documents_stay_together():
    assert units(documents(["a b", "c", "a  b", "d"])).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("folds", [5, 10])
def test_a_hundred_sentences_give_balanced_folds(folds):
    labels = ["B" if i % 5 == 0 else "A" for i in range(100)]
    fold = assign_folds(running(SENTENCES[:100], labels), folds, 0)
    assert np.abs(np.bincount(fold) - 100 / folds).max() <= 2
    assert np.abs(np.bincount(fold[::5], minlength=folds) - 20 / folds).max() <= 1


def test_the_seed_decides_the_folds():
    corpus = documents(SENTENCES[:50])
    assert np.array_equal(assign_folds(corpus, 5, 1), assign_folds(corpus, 5, 1))
    assert not np.array_equal(assign_folds(corpus, 5, 1), assign_folds(corpus, 5, 2))


@pytest.mark.parametrize(("folds", "message"), [(5, "has 2. Use --folds 2 or"), (1, "2 folds or more")])
def test_impossible_folds_are_refused(folds, message):
    with pytest.raises(UserError, match=message):
        assign_folds(documents(["a", "b", "a"]), folds, 0)


def test_seen_text_is_counted_in_tokens():
    assert seen_share(documents(["a b c", "b a"]), documents(["a b", "a  b c"])) == 3 / 5
    corpus, fold = documents(["a b", "a b", "c d", "c d"]), np.array([0, 1, 2, 2])
    assert seen_share_across_folds(corpus, fold) == 0.5
    assert seen_names_across_folds(corpus, corpus.spans, fold).tolist() == [True, True, False, False]


def test_the_bootstrap_interval_is_near_the_binomial_one():
    gold = documents(SENTENCES[:1000]).spans
    guess = documents(SENTENCES[:1000], ["B"] * 200 + ["A"] * 800).spans
    difference = paired_bootstrap(gold, gold, guess, np.arange(1000))
    margin = 1.96 * (0.2 * 0.8 / 1000) ** 0.5
    assert (difference.gain, difference.low, difference.high) == pytest.approx(
        (0.2, 0.2 - margin, 0.2 + margin), abs=0.004
    )
    assert difference.significant
    assert not paired_bootstrap(gold, guess, guess, np.arange(1000)).significant


def test_errors_within_one_unit_are_no_evidence():
    gold = documents(SENTENCES[:1000]).spans
    guess = documents(SENTENCES[:1000], ["B"] * 50 + ["A"] * 950).spans
    assert not paired_bootstrap(gold, gold, guess, np.arange(1000) // 50).significant
