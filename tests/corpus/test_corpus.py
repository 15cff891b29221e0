import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc import Corpus, UserError
from nerc.corpus import Tokenizer, span_table, tags
from nerc.corpus.spans import outermost
from nerc.sample import sample_path


@pytest.fixture(scope="module")
def sample():
    return nerc.read(sample_path("es")).tokenized(Tokenizer())


def content(corpus):
    return [table.to_pylist() for table in (corpus.documents, corpus.spans, corpus.tokens)]


@given(cut=st.integers(1, 39))
def test_parts_join_into_the_whole(sample, cut):
    joined = Corpus.concat([sample.take(np.arange(cut)), sample.take(np.arange(cut, len(sample)))])
    assert joined.spans.equals(sample.spans)
    assert joined.tokens["word"].to_pylist() == sample.tokens["word"].to_pylist()
    assert np.array_equal(joined.sentence_edges, sample.sentence_edges)


def test_taken_documents_keep_their_entities(sample):
    texts = sample.documents["text"].to_pylist()
    expected = [
        texts[doc][span["start"] : span["end"]]
        for doc in (7, 2, 7)
        for span in sample.spans.to_pylist()
        if span["doc"] == doc
    ]
    part = sample.take([7, 2, 7])
    assert part.span_texts(part.spans).to_pylist() == expected != []


def test_parquet_keeps_everything(sample, tmp_path):
    sample.save(tmp_path)
    assert content(Corpus.load(tmp_path)) == content(sample)


@given(st.text(min_size=1), st.data())
def test_offsets_are_code_points(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    spans = span_table([1], [start], [end], ["X"])
    assert Corpus.from_texts(["😀", text]).span_texts(spans).to_pylist() == [text[start:end]]


def test_spans_survive_as_tags(sample):
    tagged = sample.with_columns({"gold": tags.to_column(sample, sample.spans)})
    assert tags.from_column(tagged, "gold").equals(sample.spans)


def test_adjacent_entities_of_one_type_stay_apart():
    corpus = Corpus.from_texts(["Ana Eva Sol"])
    spans = span_table([0, 0], [0, 4], [3, 11], ["PER", "PER"])
    assert tags.to_column(corpus, spans).to_pylist() == ["S-PER", "B-PER", "E-PER"]


def test_of_nested_and_crossing_spans_the_outermost_and_first_counts():
    spans = span_table([0, 0, 0, 1], [0, 0, 8, 0], [4, 10, 12, 4], ["A", "B", "C", "D"])
    assert outermost(spans)["label"].to_pylist() == ["B", "D"]


def test_fingerprints_ignore_white_space_alone():
    first, spaced, other = Corpus.from_texts(["Ana, hi", " Ana ,\nhi", "ana, hi"]).fingerprints
    assert first == spaced != other


@pytest.mark.parametrize("texts, message", [(["ok", None], "text 1 is None"), (["\ud800"], "lone surrogate")])
def test_what_is_no_text_is_named(texts, message):
    with pytest.raises(UserError, match=message):
        Corpus.from_texts(texts)


@pytest.mark.parametrize("doc, start, end", [(0, 0, 4), (0, 2, 2), (0, -1, 2), (1, 0, 1), (-1, 0, 1)])
def test_a_span_outside_its_text_is_refused(doc, start, end):
    with pytest.raises(UserError, match="is no part of text"):
        Corpus.from_texts(["Ana"], span_table([doc], [start], [end], ["PER"]))


def test_spans_may_come_in_any_order():
    corpus = Corpus.from_texts(["Ana", "Rome"], span_table([1, 0], [0, 0], [4, 3], ["LOC", "PER"]))
    assert corpus.take([0]).spans["label"].to_pylist() == ["PER"]
