import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

import nerc
from nerc.cli.main import main
from nerc.flows.session import environment, prefect_session
from nerc.tasks.locate import locate_model

SETTINGS = {"lang": "en", "models": "svm", "base": "none", "folds": 2, "workers": 1}


def retrain(name="m", **changes):
    from nerc.flows.retrain import retrain

    return retrain(name, workers=1, **changes)


def champion(name="m"):
    return int(locate_model(name)[1].partition("@")[2])


@pytest.fixture(scope="module")
def first_version(tmp_path_factory, empty_workspace, prefect_api, write_labels):
    folder = tmp_path_factory.mktemp("champion")
    shutil.copytree(empty_workspace, folder / "workspace")
    write_labels(folder / "labels" / "old.conll")
    env = {**prefect_api, "NERC_HOME": str(folder / "workspace"), "MLFLOW_TRACKING_URI": ""}
    with environment(env), prefect_session():
        from nerc.flows.train import train

        train(str(folder / "labels"), name="m", **SETTINGS)
    return folder


@pytest.fixture
def labels(first_version, no_workspace, prefect_api, write_labels):
    """The folder that version 1 of m was trained on, holding only ``old.conll``."""
    shutil.copytree(first_version / "workspace", no_workspace)
    shutil.rmtree(first_version / "labels")
    write_labels(first_version / "labels" / "old.conll")
    with environment(prefect_api), prefect_session():
        yield first_version / "labels"


def test_unchanged_data_is_seen_without_importing_prefect(labels, command):
    """Imported before its session, Prefect would also log to the terminal and start a server of its own."""
    (labels / "old.conll").touch()
    output, imports = command.finish(command.start("retrain", "m", "--json", PYTHONPROFILEIMPORTTIME="1"))
    result = json.loads(output)
    assert (result["outcome"], result["version"], result["best"]) == ("unchanged", 1, "svm")
    assert " mlflow\n" in imports and " prefect\n" not in imports


def test_good_labels_with_a_new_type_are_promoted_once_by_two_runs_at_once(labels, write_labels):
    from prefect.client.orchestration import get_client

    from nerc.tasks.registry import run_files, versions

    write_labels(labels / "new.conll", documents=200, seed=1, types=("PER", "LOC", "ORG", "DRUG"))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(copy_context().run, retrain) for _ in range(2)]
    won, waited = sorted((run.result() for run in runs), key=lambda result: result["outcome"])
    assert (won["outcome"], waited["outcome"], champion()) == ("promoted", "unchanged", 2)
    assert [version.tags.get("gate.outcome") for version in versions("m")] == [None, "promoted"]
    found = nerc.load(locate_model("m")[0]).tag(["She swallowed Zib on day 4 .", "We met Mr Zib on day 4 ."])
    assert found["label"].to_pylist() == ["DRUG", "PER"]

    assert json.loads(run_files(won["run_id"], "gate/decision.json").read_text())["reasons"] == won["reasons"]
    with get_client(sync_client=True) as client:
        chosen = {"artifacts": {"key": {"any_": ["gate"]}}}
        pages = [found["data"] for found in client.request("POST", "/artifacts/filter", json=chosen).json()]
    assert any(won["reasons"][0] in page for page in pages)

    # A rollback is not undone by the next night's run.
    assert main(["promote", "m", "1"]) == 0
    assert "rolled back" in retrain()["reasons"][1] and champion() == 1


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"PER": "LOC", "LOC": "PER", "documents": 300}, "are labelled PER"),
        ({"ORG": None, "documents": 25}, "are not marked"),
    ],
    ids=["a large batch with two types swapped", "a small batch with a type left out"],
)
def test_a_consistently_wrong_batch_is_turned_down_and_not_tried_again(
    labels, write_labels, capsys, fault, reason
):
    write_labels(labels / "new.conll", seed=1, **fault)
    assert main(["retrain", "m", "--workers", "1"]) == 0
    output = capsys.readouterr().out
    assert "Kept: version 1" in output and "new.conll" in output and reason in output
    again = retrain()
    assert (again["outcome"], again["version"], champion()) == ("unchanged", 2, 1)


def test_copies_of_old_documents_are_no_evidence(labels):
    shutil.copy(labels / "old.conll", labels / "copy.conll")
    result = retrain()
    assert (result["outcome"], result["missing_entities"], champion()) == ("kept", 30, 1)
    assert [row["name"] for row in result["comparisons"]] == ["old documents"]


def test_a_test_set_judges_without_the_documents_that_were_trained_on(labels, write_labels, tmp_path):
    new = write_labels(labels / "new.conll", documents=200, seed=1)
    test = write_labels(tmp_path / "test.conll", seed=2)
    result = retrain(test=[test, new])
    entities = {row["name"]: row["entities"] for row in result["comparisons"]}
    assert entities == {"old documents": 240, "the test set": 240} and result["outcome"] == "promoted"


def test_a_wrong_batch_cannot_pass_by_taking_the_old_documents_place(labels, write_labels, tmp_path):
    batch = write_labels(tmp_path / "new.conll", documents=200, seed=1, PER="LOC", LOC="PER")
    result = retrain(corpus=batch)
    assert result["outcome"] == "kept" and champion() == 1
    assert any("does not hold up: F1 on dropped old documents" in reason for reason in result["reasons"])
    assert "name the old files too" in result["reasons"][-1]


def test_a_champion_without_cross_validation_can_be_challenged(labels, write_labels):
    from nerc.flows.train import train

    train(str(labels), name="plain", **SETTINGS | {"folds": 0})
    write_labels(labels / "new.conll", documents=200, seed=1)
    result = retrain("plain")
    assert result["outcome"] == "promoted" and result["comparisons"][0]["name"] == "old documents"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["mm"], "Did you mean m?"), (["m@1"], "Give the name alone"), (["m", "gone.conll"], "gone.conll")],
)
def test_a_mistake_gets_one_message(labels, capsys, arguments, message):
    assert main(["retrain", *arguments]) == 2
    output, errors = capsys.readouterr()
    assert output == "" and len(errors.splitlines()) == 1 and message in errors
