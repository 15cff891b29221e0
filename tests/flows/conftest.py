"""Real Prefect and MLflow for flow tests: one server for the session, and a workspace per test."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from itertools import product

import psutil
import pytest

from nerc.flows.servers import claim_port, start_prefect
from nerc.flows.session import environment, prefect_session

NAMES = {
    "PER": ["Ana Ruiz", "Tom Hale", "Mia Chen", "Omar Diaz", "Lena Berg", "Raj Patel", "Zed", "Ivo Kral"],
    "LOC": ["Paris", "Lima", "Oslo", "New York", "Kenya", "Quorn", "Blyth Bay"],
    "ORG": ["Acme Corp", "Initech", "Globex Bank", "Hooli", "Vandelay Industries"],
}
PATTERNS = [
    "PER flew to LOC on day N .",
    "ORG hired PER for N weeks .",
    "In LOC , about N people work for ORG .",
    "Yesterday PER said that ORG lost N clients .",
    "Nothing happened for N hours .",
]


@pytest.fixture(scope="session")
def write_corpus():
    """Writes a seeded CoNLL file of made-up sentences, two to a document, and returns its path as text."""

    def write(path, documents=40, seed=0):
        rng, lines = random.Random(seed), []
        for _ in range(documents):
            lines += ["-DOCSTART- O", ""]
            for pattern in rng.sample(PATTERNS, 2):
                for slot in pattern.split():
                    if slot in NAMES:
                        words = rng.choice(NAMES[slot]).split()
                        lines += [f"{word} {'I' if i else 'B'}-{slot}" for i, word in enumerate(words)]
                    else:
                        lines.append(f"{rng.randrange(10**6) if slot == 'N' else slot} O")
                lines.append("")
        path.write_text("\n".join(lines), "utf-8")
        return str(path)

    return write


@pytest.fixture(scope="session")
def write_labels():
    """Like ``write_corpus``, but more of it teaches more: half the names are known only by having met them.

    ``rename`` changes types, and a type that it maps to None is not marked.
    """
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = random.Random(0).sample([f"{a}{b}{c}".title() for a, b, c in product(syllables, repeat=3)], 240)
    names = {label: words[i::4] for i, label in enumerate(("PER", "LOC", "ORG", "DRUG"))}
    cues = {"PER": "We met Mr", "LOC": "They flew to", "ORG": "Shares fell at", "DRUG": "She swallowed"}

    def write(path, documents=60, seed=0, types=("PER", "LOC", "ORG"), **rename):
        rng, lines = random.Random(seed), []
        for _ in range(documents):
            lines += ["-DOCSTART- O", ""]
            for label in rng.choices(types, k=4):
                cue, marked = rng.choice([cues[label], "It was about"]), rename.get(label, label)
                lines += [f"{word} O" for word in cue.split()]
                lines += [f"{rng.choice(names[label])} {f'B-{marked}' if marked else 'O'}"]
                lines += ["on O", "day O", f"{rng.randrange(10**6)} O", ". O", ""]
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines), "utf-8")
        return str(path)

    return write


@pytest.fixture
def corpus(tmp_path, write_corpus):
    return write_corpus(tmp_path / "train.conll")


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    """The environment of a client of the session's Prefect server."""
    folder = tmp_path_factory.mktemp("prefect")
    with environment({"NERC_HOME": str(folder)}):
        server = start_prefect(claim_port(), ui=False)
    try:
        server.wait_until_up()
        yield {"PREFECT_API_URL": f"{server.url}/api", "PREFECT_HOME": str(folder / "client")}
    finally:
        server.stop()


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory):
    """A workspace to copy, since making MLflow's database takes seconds."""
    from nerc.tasks.tracking import tracking_uri

    folder = tmp_path_factory.mktemp("empty") / "workspace"
    with environment({"NERC_HOME": str(folder), "MLFLOW_TRACKING_URI": ""}):
        tracking_uri()
    return folder


@pytest.fixture
def no_workspace(tmp_path, monkeypatch):
    """A newcomer's machine: the path of a workspace that does not exist yet, and no servers."""
    monkeypatch.setenv("NERC_HOME", str(tmp_path / "workspace"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "workspace"


@pytest.fixture
def home(no_workspace, empty_workspace):
    """A workspace with an empty MLflow store."""
    return shutil.copytree(empty_workspace, no_workspace)


@pytest.fixture
def session(home, prefect_api):
    """Flows, called here or by ``command``, run against the session's server and the test's workspace."""
    with environment(prefect_api), prefect_session():
        yield


@pytest.fixture(scope="session")
def wait_for():
    """Polls a function until its result is true, and returns that."""

    def wait(condition, seconds=180, pause=0.05):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "timed out"
            time.sleep(pause)
        return result

    return wait


class Commands:
    """Runs commands, and knows every process that descends from them by a mark in its environment."""

    def __init__(self):
        self.mark = uuid.uuid4().hex

    def start(self, *arguments, module="nerc.cli", **env):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            env={**os.environ, **env, "NERC_TEST_MARK": self.mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status=0):
        """The output and errors of a process, which must end with this status and no traceback."""
        output, errors = process.communicate(timeout=300)
        assert process.returncode == status and "Traceback" not in errors, output + errors
        return output, errors

    def json(self, *arguments, **env):
        return json.loads(self.finish(self.start(*arguments, "--json", **env))[0])

    def processes(self, containing=""):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("NERC_TEST_MARK") == self.mark and containing in " ".join(
                    process.cmdline()
                ):
                    found.append(process)
        return found


@pytest.fixture
def command():
    commands = Commands()
    yield commands
    for process in commands.processes():
        with suppress(psutil.Error):
            process.kill()
