import subprocess
import sys

import pytest

from nerc.errors import UserError
from nerc.settings import Settings
from nerc.tasks import digests, store, workspace


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("NERC_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


def build(calls, *inputs):
    def make(draft):
        calls.append(inputs)
        (draft / "result").write_text("complete")

    return store.cached(store.stage("example", *inputs), make)


def test_a_stage_is_made_once_for_each_input():
    calls = []
    assert build(calls, 1) == build(calls, 1) != build(calls, 2)
    assert calls == [(1,), (2,)]


@pytest.mark.parametrize(
    ("name", "content"), [("result", "comp"), ("result", "Complete"), ("stage.json", "{")]
)
def test_a_damaged_stage_is_made_again(name, content):
    calls = []
    (build(calls) / name).write_text(content)
    assert (build(calls) / "result").read_text() == "complete"
    assert len(calls) == 2


def test_a_failure_leaves_no_stage():
    def make(draft):
        (draft / "half").touch()
        raise RuntimeError("cut off")

    with pytest.raises(RuntimeError, match="cut off"):
        store.cached(store.stage("example"), make)
    assert not [path for path in store.stage("example").parent.iterdir() if path.is_dir()]


def test_the_code_digest_follows_the_data_files(tmp_path, monkeypatch):
    data = tmp_path / "package" / "rules" / "data" / "titles.txt"
    data.parent.mkdir(parents=True)
    monkeypatch.setattr("nerc.__file__", str(tmp_path / "package" / "__init__.py"))
    found = set()
    for text in ("Dr", "Mr", "Dr"):
        data.write_text(text)
        found.add(digests.code_digest.__wrapped__())
    assert len(found) == 2


@pytest.mark.parametrize(
    ("field", "spec"),
    [(field, "{}") for field in ("gazetteer", "vectors", "unlabelled", "pos_corpus", "encoder", "base")]
    + [("base", "file:{}")],
)
def test_the_settings_digest_follows_the_files_that_they_name(tmp_path, field, spec):
    path = tmp_path / "resource"
    settings = Settings(**{field: spec.format(path)})
    path.write_text("one")
    before = digests.settings_digest(settings)
    path.write_text("two")
    assert digests.settings_digest(settings) != before


def test_a_workspace_of_a_later_format_is_refused(home):
    (workspace.home() / "workspace.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="format 99.*Upgrade"):
        workspace.home()


def test_only_the_marks_of_dead_processes_are_abandoned():
    code = "import os; from nerc.tasks.workspace import alive\nwith alive('flow', 'dead'): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    with workspace.alive("flow", "live"):
        assert workspace.in_progress("flow") == ["live"]
        assert list(workspace.abandoned("flow")) == ["dead"]
    assert list(workspace.abandoned("flow")) == []


def test_clean_waits_for_runs_to_end():
    folder = build([])
    with workspace.alive("flow", "busy"), pytest.raises(UserError, match="A run is using"):
        store.clean()
    assert store.clean() > 0 and not folder.exists()
