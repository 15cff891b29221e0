from pathlib import Path

import pytest

from nerc.cli.main import main
from nerc.flows.schedules import read_schedules


def test_paths_start_from_the_file_and_the_time_zone_is_utc(tmp_path):
    (tmp_path / "s.toml").write_text(
        '\ufeff[retrain."a.b"]\ncron = "0  3 * * MON"\ncorpus = "labels"\n', "utf-8"
    )
    assert read_schedules(tmp_path / "s.toml") == {
        "a.b": ("0 3 * * MON", "UTC", {"name": "a.b", "corpus": [str(tmp_path / "labels")]})
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no config file"),
        ("[retrain.m\n", "line 1"),
        ('[schedules.m]\ncron = "0 3 * * *"', "[retrain.NAME]"),
        ('[retrain.a.b]\ncron = "0 3 * * *"', '[retrain."a.b"]'),
        ("[retrain.m]", "needs a cron line"),
        ('[retrain.m]\ncron = "0 25 * * *"', "needs a cron line"),
        ('[retrain.m]\ncron = "0 0 3 * * *"', "five fields"),
        ('[retrain.m]\ncron = "0 3 * * *"\ntimezone = "Madrid"', "Europe/Madrid"),
        ('[retrain.m]\ncron = "0 3 * * *"\ntz = "UTC"', "Unknown key 'tz'"),
    ],
)
def test_a_mistake_gets_one_message_before_any_server_starts(no_workspace, capsys, text, message):
    if text is not None:
        Path("s.toml").write_text(text)
    assert main(["serve", "--config", "s.toml"]) == 2
    errors = capsys.readouterr().err
    assert len(errors.splitlines()) == 1 and message in errors and not no_workspace.exists()
