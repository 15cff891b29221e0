import json

import pandas as pd
import pytest

import nerc
from nerc.answers.aliases import full_names
from nerc.answers.indexing import write_index
from nerc.answers.mentions import MAX_SENTENCE, document_model
from nerc.answers.questions import analyse
from nerc.answers.ranking import ask
from nerc.answers.search import Index
from nerc.cli.main import main
from nerc.corpus import Corpus, span_table
from nerc.rules import Rules
from nerc.sample import sample_path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model and an index of the sample in each language."""
    folder = tmp_path_factory.mktemp("answers")
    for lang in ("en", "es"):
        nerc.train(nerc.read(sample_path(lang)), "svm", lang=lang).save(folder / f"model-{lang}")
        assert (
            main(["index", str(folder / f"model-{lang}"), str(sample_path(lang)), "-o", str(folder / lang)])
            == 0
        )
    return folder


class Given:
    def __init__(self, *rows):
        self.spans = span_table(*zip(*rows))

    def find(self, corpus):
        return self.spans


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("Who was king when the war began?", "who"),
        ("When it sank, who was the captain?", "who"),
        ("When did the man who won retire?", "when"),
        ("How many goals were scored?", "number"),
        ("In what year did it open?", "year"),
        ("Which Italian companies merged?", "organisation"),
        ("What is the capital of Peru?", "place"),
        ("What kind of company is it?", None),
        ("Why did the people who came leave?", None),
        ("Cuando llegó, ¿quién gobernaba?", "who"),
        ("¿El hombre que ganó vive dónde?", "place"),
        ("cuantos goles marco", "number"),
        ("¿En qué ciudad nació?", "place"),
        ("¿Por qué país pasa?", None),
        ("", None),
    ],
)
def test_the_wording_gives_the_expected_type(question, asks):
    assert analyse(question).asks == asks


def test_short_forms_join_the_nearest_full_name():
    mentions = [
        ("Ruiz", "person", "Ana Ruiz"),
        ("Ana Ruiz", "person", "Ana Ruiz"),
        ("Pedro\nRuiz", "person", "Pedro Ruiz"),
        ("Ruiz", "organisation", "Pedro Ruiz"),
        ("Real Madrid", "organisation", "Real Madrid"),
        ("Madrid", "location", "Madrid"),
        ("Banco de España", "organisation", "Banco de España"),
        ("España", "organisation", "España"),
        ("B.E.", "organisation", "Banco de España"),
    ]
    texts, kinds, expected = zip(*mentions)
    assert full_names(texts, kinds) == list(expected)


def test_the_table_points_into_the_documents(folder):
    table = pd.read_parquet(folder / "en" / "mentions.parquet")
    documents = [json.loads(line) for line in sample_path("en").read_text("utf-8").splitlines()]
    for row in table.itertuples():
        text = documents[row.doc]["text"]
        assert (row.id, row.text) == (documents[row.doc]["id"], text[row.start : row.end])
        assert text.startswith(row.sentence, row.sentence_start) and row.text in row.sentence
    assert set(table[table.text == "Okonjo"].entity) == {"Miriam Okonjo"}
    assert set(table[table.source == "rules"].label) == {"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY"}
    assert table[table.source == "model"].score.between(0, 1).all()


def test_the_rules_add_only_what_the_model_has_no_type_for():
    corpus = Corpus.from_texts(["On 3 May Ana Ruiz paid $5, and on 4 May nothing."])
    tagger = Given((0, 3, 8, "FECHAS"), (0, 9, 17, "NOMBRE"))
    mentions = document_model(corpus, tagger, ["FECHAS", "NOMBRE"], "en").mentions
    assert mentions["text"].to_pylist() == ["3 May", "Ana Ruiz", "$5"]
    assert mentions["kind"].to_pylist() == ["date", "person", "money"]


def test_text_without_punctuation_gives_short_contexts():
    rules = Rules.build("en")
    mentions = document_model(Corpus.from_texts(["to Paris " * 1000]), rules, rules.labels, "en").mentions
    assert len(mentions) == 1000
    assert max(len(text.split()) for text in mentions["sentence"].to_pylist()) == MAX_SENTENCE


@pytest.mark.parametrize(
    ("lang", "question", "expected"),
    [
        ("en", "Who founded Solara?", "Wei Zhang"),
        ("en", "Who is the head of engineering at Nimbus?", "Farah Siddiqui"),
        ("en", "Where did Edmund Carrow die?", "Cairo"),
        ("en", "When did Carrow join the Royal Geographical Society?", "1921"),
        ("en", "How many trees did volunteers plant?", "5,000"),
        ("en", "Which company made the leaking part of the probe?", "Orbital Dynamics Inc."),
        ("es", "¿Quién fundó Solara?", "Wei Zhang"),
        ("es", "donde nacio Edmundo Carranza", "Toledo"),
        ("es", "¿Cuántos coches revisará Tessaro?", "52.000"),
    ],
)
def test_answers_with_evidence(folder, capsys, lang, question, expected):
    assert main(["ask", str(folder / lang), question, "--json"]) == 0
    best = json.loads(capsys.readouterr().out)["answers"][0]
    assert list(best) == ["text", "label", "score", "id", "context"]
    assert best["text"] == expected and expected in best["context"] and 0 < best["score"] <= 1


@pytest.mark.parametrize(
    "question", ["Who invented the steam turbine?", "Why did shares fall?", "Who?", 'who "( AND *:']
)
def test_says_when_it_has_no_answer(folder, capsys, question):
    assert main(["ask", str(folder / "en"), question]) == 0
    assert capsys.readouterr().out.startswith("No answer. ")


def test_a_question_may_name_the_models_own_type(tmp_path):
    corpus = Corpus.from_texts(["Ana took zorbitol for her cough."])
    write_index([corpus], Given((0, 0, 3, "PER"), (0, 9, 17, "DRUG")), ["DRUG", "PER"], "en", tmp_path)
    assert [found.text for found in ask(Index(tmp_path), "Which drug is for a cough?").answers] == [
        "zorbitol"
    ]


def test_parts_are_numbered_through_and_a_failed_run_keeps_the_old_index(tmp_path):
    rules, target = Rules.build("en"), tmp_path / "index"
    parts = [
        Corpus.from_texts(texts) for texts in (["It rained in Paris.", ""], [" "], ["It snowed in Oslo."])
    ]
    write_index(parts, rules, rules.labels, "en", target)
    with pytest.raises(nerc.UserError, match="no documents"):
        write_index([], rules, rules.labels, "en", target)
    assert pd.read_parquet(target / "mentions.parquet").doc.tolist() == [0, 3]
    assert ask(Index(target), "Where did it snow?").answers[0].text == "Oslo"
    assert list(tmp_path.iterdir()) == [target]


def test_other_folders_are_refused(folder, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["index", str(folder / "model-en"), str(sample_path("en")), "-o", str(tmp_path)]) == 2
    assert main(["ask", str(tmp_path), "Who?"]) == 2
    errors = capsys.readouterr().err
    assert "something other than an index" in errors and "is not an index" in errors
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_malformed_record_does_not_cost_the_index(folder, tmp_path, capsys):
    source = tmp_path / "in.jsonl"
    command = ["index", str(folder / "model-en"), str(source), "-o", str(tmp_path / "index")]
    source.write_text("{oops\n")
    assert main(command) == 2 and "line 1" in capsys.readouterr().err
    source.write_text('{"text": "Ana Ruiz lives in Lima."}\n{oops\n')
    assert main(command) == 3 and "1 malformed record left out" in capsys.readouterr().err
    assert Index(tmp_path / "index").manifest.documents == 1
