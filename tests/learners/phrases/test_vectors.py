"""What the papers' classifiers read."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerc.arrays import coded, strings
from nerc.corpus import Corpus
from nerc.features.frontend import Frontend
from nerc.learners.phrases.memory import Memory
from nerc.learners.phrases.phrases import Phrases, without_overlaps
from nerc.learners.phrases.vectors import SummedVector, SymbolicVector
from nerc.learners.phrases.windows import Window, base_values, capitalisation, units_around
from nerc.linguistics.linguist import Linguist
from nerc.settings import Settings

UNLISTED = coded(np.zeros(1), [""])
COMMISSION = Phrases(np.array([3]), np.array([7]))


def annotated(*texts):
    corpus = Corpus.from_texts(texts)
    features = Frontend.build(corpus, Settings(lang="en"))(corpus)
    return Linguist.fit(features, "en", "coarse", 0).annotate(features)


@pytest.fixture(scope="module")
def example():
    """The paper's phrase with the paper's gazetteer tags."""
    corpus = annotated("head of the Securities and Exchange Commission in the capital").corpus
    lists = ["org_key+organisation", "organisation", "organisation", "org_base+organisation"]
    return corpus.with_columns(
        {"gazetteer": strings(["NOTAG"] * 3 + lists + ["NOTAG"] * 3).dictionary_encode()}
    )


def symbols(corpus, phrases):
    vector = SymbolicVector.fit(corpus, UNLISTED)
    return [
        names[code] for names, code in zip(vector.values(), vector.transform(corpus, phrases, UNLISTED)[0])
    ]


def test_the_papers_example_vector(example):
    assert symbols(example, COMMISSION) == [
        *("IN", "NOTAG", "DT", "NOTAG"),
        *("NNP", "org_key+organisation", "CC", "organisation"),
        *("NNP", "organisation", "NNP", "org_base+organisation"),
        *["?"] * 12,
        *("IN", "NOTAG", "DT", "NOTAG"),
    ]


def test_our_own_lists_know_the_papers_example():
    lists = symbols(
        annotated("head of the Securities and Exchange Commission in the capital").corpus, COMMISSION
    )
    assert all("organisation" in tag.split("+") for tag in lists[5:12:2])
    assert "+" in lists[11]


def test_padding_is_missing_unless_it_is_made_a_symbol(example):
    for padded, missing in ((False, 12), (True, 0)):
        row = SymbolicVector.fit(example, UNLISTED, padded).transform(example, COMMISSION, UNLISTED)
        assert (row < 0).sum() == missing


def test_context_stops_at_the_edge_of_the_sentence():
    vector = symbols(annotated("It rained.", "Ann left").corpus, Phrases(np.array([3]), np.array([4])))
    assert vector[:4] == ["?"] * 4 and vector[-4:] == ["VBD", "NOTAG", "?", "?"]


def test_the_summed_vector_adds_the_words_of_each_part(example):
    vector = SummedVector.fit(example, UNLISTED)
    row = vector.transform(example, COMMISSION, UNLISTED).toarray()[0]
    context = {"IN": 1, "DT": 1, "NOTAG": 2}
    inside = {"NNP": 3, "CC": 1, "organisation": 4, "org_key": 1, "org_base": 1}
    parts = {"before": context, "inside": inside, "after": context}
    expected = {f"{tag} {part}": count for part, counts in parts.items() for tag, count in counts.items()}
    assert {name: count for name, count in zip(vector.names(), row) if count} == expected


def test_solorios_values_are_the_bases_type_or_else_the_part_of_speech():
    features = annotated("Yesterday John Smith sold 3rd IBM")
    assert base_values(features, "base_rules", "reduced_tag").to_pylist()[1:4] == [
        "<PERSON>",
        "<PERSON>",
        "V",
    ]
    assert capitalisation(features).to_pylist()[2:] == ["first letter", "other", "digits", "all letters"]


@pytest.mark.parametrize(
    ("size", "nee", "words", "attributes"), [(2, True, False, 5), (2, False, True, 15), (1, True, True, 12)]
)
def test_the_window_has_the_papers_number_of_attributes(size, nee, words, attributes):
    features = annotated("we saw Paris in spring")
    units = units_around(features.corpus, Phrases.of_base(features.corpus, "base_rules"))
    window = Window("en", size, nee, words, "reduced_tag", False, []).fitted(features, units)
    assert window.transform(features, units).sum(axis=1).tolist() == [[attributes]] * 5


def test_a_memory_leaves_out_what_an_examples_own_block_taught():
    keys, blocks, classes = np.array([7, 7, 7, 9], np.uint64), np.array([0, 0, 1, 1]), np.array([1, 1, 0, 1])
    memory = Memory.fit(keys, classes, 2)
    assert memory.recall(np.array([7, 8], np.uint64)).tolist() == [[1, 2], [0, 0]]
    elsewhere = memory.recall_elsewhere((keys, blocks), (keys, blocks), classes)
    assert elsewhere.tolist() == [[1, 0], [1, 0], [0, 2], [0, 0]]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4), st.integers(0, 3)), max_size=12))
def test_a_phrase_is_dropped_only_for_one_that_scores_as_high(rows):
    first, length, scores = np.array(rows, np.int64).reshape(-1, 3).T
    kept = without_overlaps(Phrases(first, first + length), scores.astype(float)).tolist()
    for row in range(len(rows)):
        rivals = [
            k
            for k in kept
            if k != row and first[k] < first[row] + length[row] and first[row] < first[k] + length[k]
        ]
        assert not rivals if row in kept else max(scores[rivals]) >= scores[row]
