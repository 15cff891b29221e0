import pytest

from nerc.errors import UserError
from nerc.tasks.request import Request, default_name


def test_flags_override_the_config_whose_paths_start_from_its_folder(tmp_path):
    config = tmp_path / "nerc.toml"
    (tmp_path / "pos.conllu").touch()
    config.write_text(
        '\ufeffcorpus = "data/train.conll"\nfolds = 3\nseed = 7\npos-corpus = "pos.conllu"\n'
        'models = "svm, tree"\n[options.svm]\npasses = 4\n',
        "utf-8",
    )
    request = Request.from_options(str(config), corpus=[], folds=0, seed=None)
    assert request.corpus == [str(tmp_path / "data" / "train.conll")]
    assert (request.folds, request.models, request.name) == (0, ["svm", "tree"], "data-train")
    assert (request.settings.seed, request.settings.options) == (7, {"svm": {"passes": 4}})
    assert request.settings.pos_corpus == str(tmp_path / "pos.conllu")


def test_a_request_means_the_same_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules").mkdir()
    request = Request.from_options(corpus="a.conll", base=["rules", "file:b.conll,c.conll", "spacy:xx"])
    assert request.settings.base == ("rules", f"file:{tmp_path}/b.conll,{tmp_path}/c.conll", "spacy:xx")
    monkeypatch.chdir(tmp_path / "rules")
    assert Request.from_options(**request.to_options()) == request


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold = 3", "Unknown option 'fold'. Did you mean folds?"),
        ('folds = "three"', "folds takes a whole number"),
        ("folds = 1", "2 or more"),
        ("workers = 0", "1 or more"),
        ('name = "a@b"', "A name takes"),
        ("corpus = [1]", "list of strings"),
        ("[options]\npasses = 3", "a table for each model"),
        ("\nfolds == 3", "nerc.toml.*line 2"),
    ],
)
def test_a_bad_config_is_explained(tmp_path, text, message):
    (tmp_path / "nerc.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        Request.from_options(str(tmp_path / "nerc.toml"))


@pytest.mark.parametrize(
    ("corpus", "name"),
    [
        ([], "sample-es"),
        (["/data/conll2002/esp.train"], "conll2002-esp.train"),
        (["/data/my notes/batch 1.jsonl.gz"], "my-notes-batch-1"),
        (["/data/labels/a.jsonl", "/data/labels/b.jsonl"], "data-labels"),
        (["/data/sample/es.conll"], "sample-es-corpus"),
    ],
)
def test_default_names(corpus, name):
    assert default_name(corpus, "es") == name
