import json
import subprocess
import sys

import numpy as np
import pytest

import nerc
from nerc import Corpus, UserError
from nerc.corpus import span_table
from nerc.evaluation.matching import hits
from nerc.evaluation.scores import score
from nerc.models.calibration import CAUTION, Calibration
from nerc.sample import sample_path

TEXTS = ["😀 Ada Lovelace met Charles Babbage in London.", "", "Nothing here.", "She flew to Paris."]


@pytest.fixture(scope="module")
def model():
    return nerc.train(nerc.read(sample_path()), model="ensemble")


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_raw_text_in_and_spans_out(model):
    spans = model.tag(TEXTS)
    assert spans.column_names == ["doc", "start", "end", "label", "text", "score"]
    found = spans.to_pylist()
    assert [(s["doc"], s["text"], s["label"]) for s in found] == [
        (0, "Ada Lovelace", "PER"),
        (0, "Charles Babbage", "PER"),
        (0, "London", "LOC"),
        (3, "Paris", "LOC"),
    ]
    assert all(TEXTS[s["doc"]][s["start"] : s["end"]] == s["text"] and 0 < s["score"] <= 1 for s in found)
    assert len(model.tag(TEXTS, min_score=sorted(s["score"] for s in found)[1])) == 3


@pytest.mark.parametrize("texts", [[], [""], [" \n"], ["the"]])
def test_nothing_to_find_gives_an_empty_table(model, texts):
    assert model.tag(texts).equals(model.tag(TEXTS).slice(0, 0))


def test_a_text_is_tagged_the_same_alone_and_in_a_batch(model):
    texts = nerc.read(sample_path("es")).documents["text"].to_pylist()[:6]
    together = model.tag(texts).to_pandas()
    for doc, text in enumerate(texts):
        alone, part = model.tag(text).to_pandas(), together[together.doc == doc]
        assert alone.text.tolist() == part.text.tolist()
        assert alone.score.to_numpy() == pytest.approx(part.score.to_numpy(), abs=1e-4)


def test_a_saved_model_tags_the_same_without_the_training_libraries(model, folder):
    expected = model.tag(TEXTS)
    assert nerc.load(folder).tag(TEXTS).equals(expected)
    script = (
        f"import json, nerc, sys; spans = nerc.load(sys.argv[1]).tag({TEXTS!r});"
        "print(json.dumps([spans.to_pylist(), [*sys.modules]]))"
    )
    spans, modules = json.loads(subprocess.check_output([sys.executable, "-c", script, folder]))
    assert spans == expected.to_pylist()
    assert not {"sklearn", "pandas", "prefect", "mlflow"} & set(modules)


def test_a_file_cut_short_is_reported(folder):
    largest = max(folder.iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-8])
    with pytest.raises(UserError, match=f"damaged.*{largest.name}"):
        nerc.load(folder)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"format_version": 1', '"format_version": 99', "Upgrade nerc"),
        ("nerc.settings.Settings", "subprocess.Popen", "damaged"),
    ],
)
def test_a_later_format_or_a_foreign_class_is_refused(folder, old, new, message):
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        nerc.load(folder)


def test_saving_replaces_a_model_and_nothing_else(model, folder):
    model.save(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="holds more than a saved model"):
        model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["svm", "mlp", "ensemble"])
def test_one_sentence_is_enough_to_train_on(name):
    corpus = Corpus.from_texts(["take aspirin daily"], span_table([0], [5], [12], ["DRUG"]))
    assert nerc.train(corpus, model=name, lang="en").tag("take aspirin daily")["text"].to_pylist() == [
        "aspirin"
    ]


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"model": "smv"}, "Unknown model 'smv'"),
        ({"language": "en"}, "Unknown setting"),
        ({"lang": "English"}, "code"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(UserError, match=message):
        nerc.train(nerc.read(sample_path()), **keywords)


def test_calibration_mends_overconfidence():
    random, n = np.random.default_rng(0), 20_000
    odds = random.normal(1, 2, n)
    chances = 1 / (1 + np.exp(-odds))
    predicted = span_table(np.arange(n), [0] * n, [1] * n, ["X"] * n, 1 / (1 + np.exp(-1.5 * odds - 1)))
    calibration = Calibration.fit(predicted.filter(random.random(n) < chances), predicted)
    expected = 1 / (1 + np.exp(-CAUTION * odds))
    assert np.abs(calibration(predicted)["score"].to_numpy() - expected).mean() < 0.01


def test_svm_is_accurate_and_calibrated_on_spanish_news(corpora):
    model = nerc.train(nerc.read(corpora / "conll2002/esp.train"), lang="es")
    held_out = nerc.read(corpora / "conll2002/esp.testa")
    spans = model.find(held_out)
    assert score(held_out.spans, spans).total.f1 > 0.805
    scores, right = spans["score"].to_numpy(), hits(held_out.spans, spans)[1]
    assert np.abs(np.bincount((scores * 10).astype(int), scores - right)).sum() / len(scores) < 0.04
