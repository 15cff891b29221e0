import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nerc.cli.main import main

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.system
def test_the_commands_of_the_tutorial_go_round_the_loop(session, capsys):
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE.read_text()))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr

    first, second = records("labelled/1.jsonl"), records("labelled/2.jsonl")
    assert len({row["text"] for row in first + second}) == 180
    line, span = next((n, s) for n, row in enumerate(first, 1) for s in row["label"] if s[2] == "LOC")
    slip = {"line": line, "start": span[0], "label": "PER", "suggested": "LOC"}
    assert any(slip.items() <= row.items() for row in records("audit.jsonl")[:5])

    assert main(["models", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["versions"]) == 2
    assert {"London", "Charles Babbage"} <= {
        s["text"] for s in json.loads(done.stdout.splitlines()[-1])["spans"]
    }
