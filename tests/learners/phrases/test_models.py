import random
import re

import pytest

import nerc
from nerc import UserError, storage
from nerc.corpus import Corpus, span_table
from nerc.evaluation.scores import score
from nerc.features.frontend import Frontend
from nerc.learners.phrases.catalog import MODELS
from nerc.models.training import fit_models
from nerc.settings import Settings

NAMES = [name for name in MODELS if name != "base"]
SETTINGS = Settings(lang="en")
PATTERNS = {"pers": "Yesterday Mr. {} said no .", "firm+co": "Shares in {} fell , we think ."}


def invented(count, seed, patterns=PATTERNS, case=str.title):
    """Names that never repeat, so that only their context gives their type."""
    rng, texts, spans = random.Random(seed), [], []
    for doc in range(count):
        label, pattern = rng.choice(list(patterns.items()))
        name = case("".join(rng.choice("bdgklmv") + rng.choice("aiou") for _ in range(4)))
        texts.append(pattern.format(name))
        spans.append((doc, pattern.index("{"), pattern.index("{") + len(name), label))
    return Corpus.from_texts(texts, span_table(*zip(*spans)))


@pytest.fixture(scope="module")
def frontend():
    return Frontend.build(invented(1, 0), SETTINGS)


def trained(name, features, **options):
    [(_, predictor)] = fit_models([name], features, Settings(lang="en", options={name: options}))
    return predictor


def f1(predictor, features):
    return score(features.corpus.spans, predictor.predict(features)).total.f1


@pytest.mark.parametrize("name", NAMES)
def test_a_model_learns_is_stored_and_takes_any_text(name, frontend, tmp_path):
    predictor, fresh = trained(name, frontend(invented(150, 0))), frontend(invented(30, 1))
    assert f1(predictor, fresh) > 0.9
    storage.save(predictor, tmp_path)
    assert storage.load(tmp_path).predict(fresh).equals(predictor.predict(fresh))
    for texts in ([], ["", " "]):
        assert not len(predictor.predict(frontend(Corpus.from_texts(texts))))


@pytest.mark.parametrize("name", NAMES)
def test_a_model_trains_on_one_word(name, frontend):
    features = frontend(Corpus.from_texts(["Ana"], span_table([0], [0], [3], ["X"])))
    assert set(trained(name, features).predict(features)["label"].to_pylist()) <= {"X"}


@pytest.mark.parametrize("name", ["tree", "solorio-finder"])
def test_many_lower_case_types_that_the_rules_do_not_know(name, frontend):
    patterns = {f"T{n}": f"the field{chr(97 + n)} {{}} was filled" for n in range(22)}
    training, fresh = (frontend(invented(count, count, patterns, str.lower)) for count in (600, 50))
    assert f1(trained(name, training), fresh) > 0.9


@pytest.mark.parametrize("name", ["tree", "sklearn-tree", "petasis-tree", "cn2"])
def test_the_rules_of_a_tree_account_for_the_training_entities(name, frontend):
    corpus = invented(150, 0)
    text = trained(name, frontend(corpus)).readable()
    rules = re.findall(r"(pers|firm\+co)  \(support ([\d.]+), accuracy ([\d.]+)%", text)
    assert sum(float(support) * float(accuracy) / 100 for _, support, accuracy in rules) == pytest.approx(
        150, abs=2
    )
    assert {label for label, *_ in rules} == set(corpus.labels)


def test_any_scikit_learn_classifier_can_be_named_with_its_options(frontend):
    options = {"classifier": "RandomForestClassifier", "classifier__n_estimators": 7}
    predictor = trained("knn", frontend(invented(100, 0)), **options)
    assert len(predictor.stages[0].estimators_) == 7
    assert f1(predictor, frontend(invented(30, 1))) > 0.9


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("knn", {"classifier": "RandomForest"}, "Did you mean RandomForestClassifier"),
        ("knn", {"classifier": "VotingClassifier"}, "cannot be named alone"),
        ("petasis-tree", {"padding": "zero"}, "padding missing or symbol"),
        ("petasis-tree", {"pos": "gold"}, "best or coarse"),
        ("petasis-mlp", {"classifier__xi": 2}, "AlecoClassifier failed.*xi"),
        ("solorio-nee", {"window": -1}, "window 0 to 10"),
    ],
)
def test_a_bad_option_gets_a_message(name, options, message):
    with pytest.raises(UserError, match=message):
        nerc.train(invented(20, 0), name, lang="en", options={name: options})


@pytest.mark.parametrize(("name", "base"), [("solorio-nee", "none"), ("base", "rules")])
def test_a_model_that_needs_a_base_says_so(name, base):
    with pytest.raises(UserError, match="--base"):
        nerc.train(invented(5, 0), name, lang="en", base=base)


@pytest.mark.system
def test_the_phrase_classifiers_beat_the_rules_on_spanish(corpora):
    training, dev = (nerc.read(corpora / "conll2002" / name) for name in ("esp.train", "esp.testa"))
    frontend = Frontend.build(training, Settings(lang="es"))
    training, dev = frontend(training), frontend(dev)
    names = ["rules", "tree", "sklearn-tree", "sklearn-mlp", "sklearn-svm"]
    rules, *learners = (f1(trained(name, training), dev) for name in names)
    assert min(learners) > rules + 0.05
