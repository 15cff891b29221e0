import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerc import Corpus
from nerc.corpus import Tokenizer, span_table

INVISIBLE = "\0\u200b\u200e\u200f\ufeff"
AWKWARD = st.lists(
    st.sampled_from([*"aB1 .-'/#@:,\r\né\u0301😀\u200d中\u2028\ufeff", "Dr.", "http://a.b/c", "km"])
).map("".join)


def sentences(text, joiners=""):
    tokens = Tokenizer(joiners)(pa.array([text])).to_pylist()
    numbers = sorted({token["sentence"] for token in tokens})
    return [" ".join(token["word"] for token in tokens if token["sentence"] == n) for n in numbers]


@given(st.lists(st.text() | AWKWARD, max_size=4), st.sampled_from(["", "-/.#"]))
def test_tokens_are_slices_of_the_text_and_hold_all_that_is_visible(texts, joiners):
    tokens = Tokenizer(joiners)(pa.array(texts, pa.string())).to_pylist()
    for doc, text in enumerate(texts):
        own = [token for token in tokens if token["doc"] == doc]
        assert [text[token["start"] : token["end"]] for token in own] == [token["word"] for token in own]
        assert all(a["end"] <= b["start"] for a, b in zip(own, own[1:]))
        assert "".join(t["word"] for t in own) == "".join(
            c for c in text if not c.isspace() and c not in INVISIBLE
        )


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Dr. Ruiz left. She is back!", ["Dr . Ruiz left .", "She is back !"]),
        ("It cost 3,500.25 at 10:30.", ["It cost 3,500.25 at 10:30 ."]),
        ("O'Neil's AT&T line", ["O'Neil 's AT&T line"]),
        ("See https://example.org/a?b=1, or not.", ["See https://example.org/a?b=1 , or not ."]),
        ("Ask ana@example.org.", ["Ask ana@example.org ."]),
        ("Tfno. 600 100 200", ["Tfno . 600 100 200"]),
        ("They all returned. 30 stayed.", ["They all returned .", "30 stayed ."]),
        ("Nombre: Ana\r\nEdad: 30", ["Nombre : Ana", "Edad : 30"]),
        ("wrapped " * 9 + "in New\nYork", ["wrapped " * 9 + "in New York"]),
        ("Vino. ¿Quién?", ["Vino .", "¿ Quién ?"]),
        ("北京", ["北 京"]),
    ],
)
def test_words_and_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    "words, expected",
    [(["Jean-Paul", "#tag"], "Coca-Cola #drink"), (["Jean", "-", "Paul", "#", "tag"], "Coca - Cola # drink")],
)
def test_it_copies_the_habits_of_ready_made_tokens(words, expected):
    joiners = Tokenizer.like(pa.array(words).dictionary_encode()).joiners
    assert sentences("Coca-Cola #drink", joiners) == [expected]


def test_spans_do_not_shape_the_tokens():
    labelled = Corpus.from_texts(["Madridista"], span_table([0], [0], [6], ["LOC"]))
    assert labelled.tokens["word"].to_pylist() == ["Madridista"]
