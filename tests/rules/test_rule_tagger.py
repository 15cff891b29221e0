import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc import storage
from nerc.corpus import Corpus, Tokenizer, tags
from nerc.corpus.spans import places
from nerc.rules import Rules
from nerc.rules.lists import languages
from nerc.rules.parser import MEMORY
from nerc.sample import sample_path


def found(lang, *texts, joiners=""):
    corpus = Corpus.from_texts(texts).tokenized(Tokenizer(joiners))
    spans = Rules.build(lang).find(corpus)
    return list(zip(corpus.span_texts(spans).to_pylist(), spans["label"].to_pylist()))


@pytest.mark.parametrize("joiners", ["", "-/.#"])
@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "We met Dr. Zorblat there.", {"Zorblat": "PERSON"}),
        ("en", "We met Jean-Luc R. Zorblat there.", {"Jean-Luc R. Zorblat": "PERSON"}),
        ("en", "We met Russian President Ivan Zorblat.", {"Ivan Zorblat": "PERSON"}),
        ("en", "We sold Zorblat Corp. to them.", {"Zorblat Corp.": "ORGANIZATION"}),
        ("en", "We asked the Bank of Zorblat.", {"Bank of Zorblat": "ORGANIZATION"}),
        ("en", "We left the U.S. for Lake Zorblat.", {"U.S.": "LOCATION", "Lake Zorblat": "LOCATION"}),
        ("en", "We won the Zorblat Cup in French.", {}),
        ("en", "Prices may fall.", {}),
        ("en", "It cost $3.5 million, up 4 per cent.", {"$3.5 million": "MONEY", "4 per cent": "PERCENT"}),
        ("en", "At 5 p.m. on March 3rd, 2020 it fell.", {"5 p.m.": "TIME", "March 3rd, 2020": "DATE"}),
        ("en", "From 2020-01-31 to 12/03/2021 only.", {"2020-01-31": "DATE", "12/03/2021": "DATE"}),
        ("en", "It is 12 miles away.", {"12 miles": "QUANTITY"}),
        ("es", "Lo dijo Inés de la Vega.", {"Inés de la Vega": "PERSON"}),
        ("es", "Habló la Junta de Castilla-La Mancha.", {"Junta de Castilla-La Mancha": "ORGANIZATION"}),
        ("es", "Vive en Santiago de Compostela.", {"Santiago de Compostela": "LOCATION"}),
        ("es", "La paz llegó a La Paz.", {"La Paz": "LOCATION"}),
        ("es", "El 3 de abril de 1999, a las 18:30.", {"3 de abril de 1999": "DATE", "18:30": "TIME"}),
        ("es", "Son 1.200 millones de euros.", {"1.200 millones de euros": "MONEY"}),
        (
            "nl",
            "Dat zegt Jan van der Zorblat in Gent.",
            {"Jan van der Zorblat": "PERSON", "Gent": "LOCATION"},
        ),
        ("de", "Die Sitzung der Zorblat GmbH ist aus.", {"Zorblat GmbH": "ORGANIZATION"}),
        ("tn", "Ke bone Peter Zorblat kwa Gaborone.", {"Peter Zorblat": "PERSON", "Gaborone": "LOCATION"}),
    ],
)
def test_finds_the_same_entities_under_either_tokenisation(lang, text, expected, joiners):
    assert dict(found(lang, text, joiners=joiners)) == expected


@pytest.mark.parametrize("name", ["Perú", "Peru", "PERÚ", unicodedata.normalize("NFD", "Perú")])
def test_accents_and_capitals_do_not_hide_an_entry(name):
    assert found("es", f"Volvió de {name}.") == [(name, "LOCATION")]


def test_a_short_form_takes_the_type_of_its_full_name_within_a_document_only():
    assert found("en", "Mary Zorblat left. Zorblat returned.")[1] == ("Zorblat", "PERSON")
    assert found("en", "Zorblat Motors grew. Zorblat hired.")[1] == ("Zorblat", "ORGANIZATION")
    assert len(found("en", "Mary Zorblat left.", "Zorblat returned.")) == 1


@pytest.mark.parametrize(("gap", "expected"), [(10, 2), (MEMORY, 1)])
def test_without_document_marks_names_are_remembered_for_a_while(gap, expected):
    corpus = Corpus.from_texts(["Mary Zorblat left.", "so " * gap, "Zorblat returned."])
    documents = corpus.documents.append_column("continues", pa.array([False, True, True]))
    assert len(Rules.build("en").find(replace(corpus, documents=documents))) == expected


def test_the_gazetteer_column_joins_the_lists_of_a_word():
    corpus = Corpus.from_texts(["of the Securities and Exchange Commission"])
    assert Rules.build("en").columns(corpus)["gazetteer"].to_pylist()[1:4] == [
        "NOTAG",
        "organisation+org_base",
        "organisation",
    ]


WORDS = [
    "Mary",
    "Bank",
    "of",
    "New",
    "York",
    ".",
    "-",
    "Corp",
    "3",
    "May",
    "%",
    "$",
    "J",
    "\n\n",
    "é",
    "東",
    "'s",
]


@given(
    st.lists(
        st.lists(st.sampled_from([*WORDS, " ", " ", " "]) | st.text(max_size=2)).map("".join), max_size=4
    )
)
def test_spans_are_ordered_agree_with_the_tags_and_do_not_depend_on_the_batch(texts):
    rules, corpus = Rules.build("en"), Corpus.from_texts(texts)
    spans = rules.find(corpus)
    assert np.all(places(spans, "start")[1:] >= places(spans, "end")[:-1])
    assert tags.from_column(corpus.with_columns(rules.columns(corpus)), "base_rules").equals(spans)
    assert found("en", *texts) == [entity for text in texts for entity in found("en", text)]


def test_saved_rules_tag_alike(tmp_path):
    corpus = nerc.read(sample_path("es"))
    storage.save(Rules.build("es"), tmp_path)
    assert storage.load(tmp_path).find(corpus).equals(Rules.build("es").find(corpus))


@pytest.mark.parametrize("lang", languages())
def test_every_language_compiles(lang):
    assert found(lang, "x 20 % x") == [("20 %", "PERCENT")]
