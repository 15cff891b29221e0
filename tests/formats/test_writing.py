import json
import shutil

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc.cli.main import main
from nerc.corpus import Corpus, outermost, span_table

WORDS = [
    "Odo",
    "é",
    "e\u0301",
    "🚀",
    "👩\u200d🔬",
    "東京",
    "NA",
    "#",
    '"',
    "\\",
    "<b>",
    "&amp;",
    "O",
    "007",
    ",",
    "\x01",
]
GAPS = [" ", "  ", "\n", "\r\n", "\r", "\n\n", "\t", "\u2028", "\xa0"]
LABELS = ["PER", "stage-play", "Ñ", 'a"<b']


@st.composite
def documents(draw, glued=False):
    """A text, and nested spans over whole words. With ``glued``, words may touch, so spans cut tokens."""
    gap = st.sampled_from(GAPS + [""] * 4 * glued)
    text, words = draw(st.sampled_from(["", *GAPS])), []
    for word in draw(st.lists(st.sampled_from(WORDS), max_size=7)):
        words.append((len(text), len(text) + len(word)))
        text += word + draw(gap)
    spans = set()
    for _ in range(draw(st.integers(0, 4)) if words else 0):
        first, last = sorted(draw(st.sampled_from(words)) for _ in "ab")
        start, end = first[0], last[1]
        if not any(start < s < end < e or s < start < e < end for s, e, _ in spans):
            spans.add((start, end, draw(st.sampled_from(LABELS))))
    return text, sorted(spans)


def corpus_of(docs):
    rows = [(doc, *span) for doc, (_, spans) in enumerate(docs) for span in spans]
    return Corpus.from_texts([text for text, _ in docs], span_table(*zip(*rows)))


def rows_of(corpus):
    return sorted(tuple(span.values()) for span in corpus.spans.to_pylist())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.jsonl.gz", "a.parquet", "a.sgml", "a.json", "a.doccano.jsonl", "brat"]
)
@given(data=st.data())
def test_a_round_trip_keeps_every_text_and_span(name, folder, data):
    # doccano's files do not say what their offsets count, so there the words must show it.
    corpus = corpus_of(data.draw(st.lists(documents(glued="doccano" not in name), min_size=1, max_size=3)))
    shutil.rmtree(folder / "brat", ignore_errors=True)
    assert nerc.write(corpus, folder / name) == []
    back = nerc.read(folder / name)
    assert back.documents.select(["id", "text"]).to_pylist() == corpus.documents.to_pylist()
    assert rows_of(back) == rows_of(corpus)


@given(st.lists(documents(glued=True).filter(lambda doc: doc[0].strip()), min_size=1, max_size=3))
def test_a_round_trip_through_columns_keeps_all_but_white_space(folder, entities, docs):
    corpus = corpus_of(docs)
    flat = corpus.with_spans(outermost(corpus.spans))
    losses = nerc.write(corpus, folder / "a.conll")
    back = nerc.read(folder / "a.conll")
    assert back.fingerprints.tolist() == corpus.fingerprints.tolist()
    assert [("".join(t.split()), n) for t, n in entities(back)] == [
        ("".join(t.split()), n) for t, n in entities(flat)
    ]
    assert bool(losses) == (len(flat.spans) < len(corpus.spans))


def test_a_span_that_cuts_a_token_splits_it(tmp_path):
    nerc.write(corpus_of([("at Brindle", [(3, 9, "LOC")])]), tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text() == "-DOCSTART- O\n\nat O\nBrindl B-LOC\ne O\n\n"


def test_columns_are_kept_and_tags_become_iob2(read, tmp_path):
    corpus = read("1\tOdo\tI-PER\tx\n2\trows\tO\ty\n")
    nerc.write(corpus, tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text() == "1\tOdo\tx\tB-PER\n2\trows\ty\tO\n\n"
    nerc.write(corpus, tmp_path / "a.conll", model_version="m@1")
    assert (tmp_path / "a.conll").read_text() == "1\tOdo\tI-PER\tx\tB-PER\n2\trows\tO\ty\tO\n\n"


def test_each_tool_gets_its_own_offsets(tmp_path):
    corpus = Corpus.from_texts(["🚀 Odo\nPell"], span_table([0], [2], [10], ["a b"], [1.0]))
    for name in ("a.doccano", "a.json", "brat"):
        nerc.write(corpus, tmp_path / name)
    assert json.loads((tmp_path / "a.doccano").read_bytes())["label"] == [[3, 11, "a b"]]
    (result,) = json.loads((tmp_path / "a.json").read_bytes())[0]["predictions"][0]["result"]
    assert (
        result["value"] == {"start": 2, "end": 10, "text": "Odo\nPell", "labels": ["a b"]}
        and result["score"] == 1
    )
    assert (tmp_path / "brat/0.ann").read_text() == "T1\ta_b 2 5;6 10\tOdo Pell\n"


def test_crossing_spans_are_reported_where_they_cannot_be_written(tmp_path):
    (loss,) = nerc.write(corpus_of([("a b c", [(0, 3, "X"), (2, 5, "Y")])]), tmp_path / "a.sgml")
    assert "span 2-5" in loss


def test_an_id_never_names_a_path(read, tmp_path):
    nerc.write(read([{"id": id, "text": id} for id in ("../x", "A", "a", "README")]), tmp_path / "out")
    assert sorted(nerc.read(tmp_path / "out").documents["text"].to_pylist()) == ["../x", "A", "README", "a"]
    assert not (tmp_path / "x.txt").exists()


def test_fields_become_parquet_columns(read, tmp_path):
    records = [{"id": 1, "text": "a", "n": 1, "mixed": 1, "meta": {}}, {"id": 2, "text": "b", "mixed": [2]}]
    nerc.write(read(records), tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet").drop_columns(["text", "spans"])
    assert table.to_pydict() == {"id": [1, 2], "n": [1, None], "mixed": ["1", "[2]"], "meta": ["{}", None]}


@pytest.mark.parametrize(
    "output, message",
    [
        ("in.jsonl", "also an input"),
        ("link.jsonl", "also an input"),
        (".", "not empty"),
        ("a.xlsx", "picks no format"),
    ],
)
def test_convert_destroys_nothing(output, message, tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text('{"text": "a"}')
    (tmp_path / "link.jsonl").symlink_to("in.jsonl")
    assert main(["convert", str(tmp_path / "in.jsonl"), str(tmp_path / output)]) == 2
    assert message in capsys.readouterr().err and (tmp_path / "in.jsonl").read_text() == '{"text": "a"}'
