import numpy as np
import pytest

import nerc
from nerc import Corpus, UserError
from nerc.features.frontend import Frontend
from nerc.learners.sequence.learners import Lesson
from nerc.models.bootstrap import rule_labelled
from nerc.models.teaching import harvest, taught
from nerc.models.training import fit_models
from nerc.sample import sample_path
from nerc.settings import Settings

TEXT = "Mr. Quillon Varga flew to Paris.\n\nYesterday Dr. Quillon Varga said nothing.\n"


@pytest.fixture
def prepared(tmp_path):
    corpus = nerc.read(sample_path())
    (tmp_path / "text.txt").write_text(TEXT)
    settings = Settings(lang="en", unlabelled=tmp_path / "text.txt")
    frontend = Frontend.build(corpus, settings)
    return frontend.extract_for_training(frontend.run_bases(corpus), settings), settings


def test_the_teacher_labels_the_text_and_the_judge_learns_from_gold_alone(prepared):
    features, settings = prepared
    lessons = taught(features, settings)
    added = lessons.take([40, 41]).corpus
    assert added.span_texts(added.spans).to_pylist() == ["Quillon Varga", "Paris", "Quillon Varga"]
    assert np.array_equal(Lesson(lessons).held_out, Lesson(features).held_out)


def test_new_names_that_recur_are_harvested(prepared):
    [(_, student)] = fit_models(["svm"], *prepared)
    rows = harvest(student, prepared[0]).to_pylist()
    assert [(row["text"], row["label"], row["mentions"]) for row in rows] == [("Quillon Varga", "PER", 2)]


def test_labels_in_the_unlabelled_file_are_not_read():
    corpus, settings = nerc.read(sample_path()).take([0]), Settings(lang="en", unlabelled=sample_path())
    features = Frontend.build(corpus, settings).extract_for_training(corpus, settings)
    assert (len(features.unlabelled.corpus), len(features.unlabelled.corpus.spans)) == (40, 0)


def test_without_labels_a_name_gets_the_type_of_most_of_its_mentions(tmp_path):
    texts = ["We met Mr. Zorvath there.", "We met Dr. Zorvath there.", "They live in Zorvath now."]
    (tmp_path / "text.txt").write_text("\n\n".join(texts))
    by_rules = nerc.rules.Rules.build("en").find(Corpus.from_texts(texts))
    assert by_rules["label"].to_pylist() == ["PERSON", "PERSON", "LOCATION"]
    corpus = rule_labelled(Settings(lang="en", unlabelled=tmp_path / "text.txt"))
    assert corpus.spans["label"].to_pylist() == ["PERSON"] * 3


def test_text_in_which_the_rules_find_nothing_is_refused(tmp_path):
    (tmp_path / "text.txt").write_text("nothing to see here")
    with pytest.raises(UserError, match="--gazetteer"):
        rule_labelled(Settings(lang="en", unlabelled=tmp_path / "text.txt"))
