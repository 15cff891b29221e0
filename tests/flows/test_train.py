import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nerc
from nerc.cli.main import main
from nerc.errors import UserError
from nerc.flows.session import environment, prefect_session
from nerc.tasks.locate import locate_model

TEXT = "Ana Ruiz flew to Lima on day 4 ."
FOUND = [("Ana Ruiz", "PER"), ("Lima", "LOC")]


def train(corpus, **options):
    from nerc.flows.train import train

    return train(corpus, **{"name": "m", "lang": "en", "models": "svm", "folds": 2, "workers": 1, **options})


def entities(spec):
    spans = nerc.load(locate_model(spec)[0]).tag(TEXT).to_pylist()
    return [(span["text"], span["label"]) for span in spans]


def stages(home, kind="*"):
    return {path: path.stat().st_mtime_ns for path in home.glob(f"stages/{kind}/*/stage.json")}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, empty_workspace, prefect_api, write_corpus):
    """A folder with a corpus, a test set and a workspace, and the summary of one run on them."""
    folder = tmp_path_factory.mktemp("first")
    shutil.copytree(empty_workspace, folder / "workspace")
    corpus, test = write_corpus(folder / "train.conll"), write_corpus(folder / "test.conll", 10, seed=1)
    env = {**prefect_api, "NERC_HOME": str(folder / "workspace"), "MLFLOW_TRACKING_URI": ""}
    with environment(env), prefect_session():
        return folder, train(corpus, test=test, models="rules,svm", export=str(folder / "exported"))


@pytest.fixture
def trained(first_run, no_workspace, prefect_api):
    """A copy of that workspace, which is thereby one that has moved."""
    shutil.copytree(first_run[0] / "workspace", no_workspace)
    with environment(prefect_api), prefect_session():
        yield first_run[1]


@pytest.fixture
def again(first_run, trained):
    """Runs the first run's command once more, with any changes."""
    folder = first_run[0]
    same = {"corpus": str(folder / "train.conll"), "test": str(folder / "test.conll"), "models": "rules,svm"}
    return lambda **changes: train(**{**same, **changes})


def test_the_best_model_becomes_the_champion(first_run, trained):
    assert (trained["best"], trained["version"], trained["alias"]) == ("svm", 1, "champion")
    scores = trained["models"]
    assert scores["rules"]["cv"]["f1"] < scores["svm"]["cv"]["f1"] <= 1
    assert scores["rules"]["test"]["f1"] < scores["svm"]["test"]["f1"] <= 1
    assert entities("m") == entities("m@champion") == entities(str(first_run[0] / "exported")) == FOUND
    assert {"word", "base_rules"} <= set(pd.read_parquet(Path(trained["features"]) / "tokens.parquet"))


def test_mlflow_has_a_child_per_model_with_predictions_that_give_its_score(first_run, trained):
    from nerc.tasks.registry import run_files
    from nerc.tasks.tracking import connected

    with connected() as client:
        query = f"tags.mlflow.parentRunId = '{trained['run_id']}'"
        children = {run.info.run_name: run for run in client.search_runs([trained["experiment_id"]], query)}
        assert {name: run.info.status for name, run in children.items()} == dict.fromkeys(
            ["rules", "svm"], "FINISHED"
        )
        assert client.get_run(trained["run_id"]).info.run_name.startswith("version 1: svm, F1 ")
        rules = children["rules"]
        assert [m.step for m in client.get_metric_history(rules.info.run_id, "fold_f1")] == [1, 2]
    assert "cv_by_type/PER/f1" in rules.data.metrics and len(rules.inputs.dataset_inputs) == 2
    assert run_files(trained["run_id"], "comparison.png").is_file()
    assert run_files(rules.info.run_id, "confusion_out_of_fold.png").is_file()

    key = ["doc", "start", "end", "label"]
    gold = nerc.read(first_run[0] / "train.conll").spans.to_pandas()
    predicted = pd.read_parquet(run_files(rules.info.run_id, "out_of_fold.parquet"))
    f1 = 2 * len(gold.merge(predicted, on=key)) / (len(gold) + len(predicted))
    assert f1 == pytest.approx(rules.data.metrics["cv_f1"]) == trained["models"]["rules"]["cv"]["f1"]
    documents = pd.read_parquet(run_files(trained["run_id"], "training/documents.parquet"))
    assert list(documents["fingerprint"]) == list(nerc.read(first_run[0] / "train.conll").fingerprints)
    assert list(predicted["fingerprint"]) == list(documents["fingerprint"][predicted["doc"]])
    assert len(pd.read_parquet(run_files(trained["run_id"], "training/gold.parquet"))) == len(gold)
    assert "<html" in Path(trained["report"]).read_text("utf-8")
    options = json.loads(run_files(trained["run_id"], "training/options.json").read_text())
    assert options["corpus"] == [str(first_run[0] / "train.conll")]


def test_the_pyfunc_takes_raw_text_and_holds_no_pickle(trained, monkeypatch):
    import mlflow

    from nerc.tasks.tracking import as_default, connected

    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    with connected() as client, as_default(client):
        model = mlflow.pyfunc.load_model("models:/m@champion")
    empty, full = model.predict(["", TEXT])
    assert empty == {"spans": []}
    assert [(TEXT[span["start"] : span["end"]], span["label"]) for span in full["spans"]] == FOUND


def test_a_repeat_redoes_nothing_and_makes_a_challenger(trained, again, no_workspace, capsys):
    before = stages(no_workspace)
    second = again()
    assert stages(no_workspace) == before and second["models"] == trained["models"]
    assert (second["version"], second["alias"]) == (2, "challenger")
    assert locate_model("m")[1] == "m@1" and locate_model("m@challenger")[1] == "m@2"

    for version in ("2", "1"):
        assert main(["promote", "m", version]) == 0
        assert locate_model("m")[1] == f"m@{version}"
    assert main(["promote", "m", "3"]) == 2
    assert "no version or alias '3'" in capsys.readouterr().err
    assert main(["models", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["versions"]
    assert [(row["version"], row["aliases"]) for row in listed] == [(1, ["champion"]), (2, [])]
    assert listed[0]["cv_f1"] == trained["models"]["svm"]["cv"]["f1"]


def test_an_edited_corpus_is_not_served_stale(session, corpus):
    train(corpus, folds=0)
    # MLflow would refuse this type's name as a metric, and matplotlib as a formula.
    Path(corpus).write_text(Path(corpus).read_text().replace("-PER", "-$a^$+"))
    second = train(corpus, folds=0, test=corpus)
    assert second["models"]["svm"]["cv"] is None
    assert entities("m@challenger")[0] == ("Ana Ruiz", "$a^$+")


def test_the_test_set_does_not_influence_the_choice(first_run, trained, again, tmp_path):
    test = nerc.read(first_run[0] / "test.conll")
    again(models="rules", name="r", folds=0, test=None)
    nerc.write(test.with_spans(nerc.load(locate_model("r")[0]).find(test)), tmp_path / "biased.jsonl")
    summary = again(test=str(tmp_path / "biased.jsonl"))
    assert summary["models"]["rules"]["test"]["f1"] > summary["models"]["svm"]["test"]["f1"]
    assert summary["best"] == "svm"


def test_truncated_stages_are_made_again_and_the_rest_reused(trained, again, no_workspace):
    folds = stages(no_workspace, "fold")
    for pattern in ("features/*/tokens.parquet", "corpus/*/spans.parquet", "model/*/model/000.*"):
        path = next((no_workspace / "stages").glob(pattern))
        path.write_bytes(path.read_bytes()[:-9])
    assert again()["models"] == trained["models"]
    assert stages(no_workspace, "fold") == folds
    assert entities("m") == entities("m@challenger") == FOUND


def test_a_truncated_version_cannot_become_the_champion(again, capsys):
    again()
    path = max(locate_model("m@challenger")[0].iterdir(), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes()[:-9])
    assert main(["promote", "m", "2"]) == 2
    assert "damaged" in capsys.readouterr().err
    assert entities("m") == FOUND


def test_a_moved_workspace_reads_and_writes_in_its_new_place(trained, again, no_workspace, monkeypatch):
    moved = no_workspace.rename(no_workspace.with_name("moved 100% é"))
    monkeypatch.setenv("NERC_HOME", str(moved))
    before = stages(moved)
    again()
    assert stages(moved) == before and not no_workspace.exists()
    for spec in ("m@1", "m@2"):
        assert locate_model(spec)[0].is_relative_to(moved) and entities(spec) == FOUND


def test_clean_drops_stages_and_keeps_models(trained, no_workspace):
    assert main(["clean"]) == 0
    assert not stages(no_workspace) and entities("m") == FOUND


def test_an_unknown_name_is_explained(trained):
    with pytest.raises(UserError, match="registered as 'mm'. Did you mean m?"):
        locate_model("mm")


@pytest.mark.parametrize("spec", ["exported", "m"])
def test_a_folder_or_a_champion_is_found_without_importing_mlflow(first_run, spec):
    code = "import sys, nerc.tasks.locate as m; m.locate_model(sys.argv[1]); print('mlflow' in sys.modules)"
    with environment({"NERC_HOME": "workspace", "MLFLOW_TRACKING_URI": ""}):
        assert (
            subprocess.check_output([sys.executable, "-c", code, spec], cwd=first_run[0]).strip() == b"False"
        )


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], "bad.conll"),
        ("", [], "bad.conll"),
        ("Ana NNP B-PER\nran VBD O\nfar O\n. . O\n", [], "3"),
        ("It O\nrained O\n", [], "no entities"),
        ("Ana B-PER\nran O\n", [], "folds"),
        ("Ana B-PER\nran O\n", ["--folds", "0", "--models", "svn"], "Did you mean svm?"),
        ("Ana B-PER\nran O\n", ["--folds", "0", "--gazetteer", "names.txt"], "names.txt"),
        ("Ana B-PER\nran O\n", ["--folds", "0", "--base", "ruels"], "ruels"),
        ("Ana B-PER\nran O\n", ["--folds", "0", "--export", "."], "new or empty folder"),
    ],
)
def test_bad_input_gets_one_message_before_any_server_starts(no_workspace, capsys, text, flags, message):
    if text is not None:
        Path("bad.conll").write_text(text)
    assert main(["train", "bad.conll", *flags]) == 2
    output, errors = capsys.readouterr()
    assert output == "" and len(errors.splitlines()) == 1 and message in errors
    assert not (no_workspace / "prefect").exists()


def test_a_registered_model_and_a_function_serve_as_bases(trained, corpus, tmp_path, monkeypatch):
    source = (
        "def find(text):\n    return [(text.index(w), text.index(w) + 4, 'X') for w in {} if w in text]\n"
    )
    (tmp_path / "finder.py").write_text(source.format(["Lima"]))
    monkeypatch.syspath_prepend(tmp_path)
    summary = train(corpus, name="stacked", base=["m", "python:finder:find"], folds=0)
    model = nerc.load(locate_model("stacked")[0], base="python:finder:find")
    assert model.tag(TEXT)["text"].to_pylist() == [text for text, _ in FOUND]
    assert {"base_model", "base_python"} <= set(pd.read_parquet(Path(summary["features"]) / "tokens.parquet"))


def test_unlabelled_text_alone_is_labelled_by_the_rules(session, corpus, tmp_path):
    from nerc.tasks.retraining import plan

    texts = nerc.read(corpus).documents["text"].to_pylist()
    (tmp_path / "raw.txt").write_text("\n\n".join(texts))
    summary = train(None, name=None, unlabelled="raw.txt")
    assert summary["labelled_by_rules"] and summary["name"].endswith("-raw")
    assert "LOCATION" in summary["corpus"]["labels"] and summary["harvest"] is None
    assert "agreement with them, not accuracy" in Path(summary["report"]).read_text("utf-8")
    assert ("Lima", "LOCATION") in entities(summary["name"])
    with pytest.raises(UserError, match="learned from the rules alone"):
        plan(summary["name"], corpus=corpus)
