import json
import signal
import socket
from pathlib import Path

import httpx
import pytest
from prefect.client.base import PrefectHttpxSyncClient

from nerc.cli.main import main
from nerc.flows.schedules import describe_schedules, read_schedules, replace_schedules
from nerc.flows.servers import claim_port
from nerc.flows.session import environment, prefect_session
from nerc.tasks import workspace

# Prefect answers 503 while its database is busy, and its own client then tries again.
API = PrefectHttpxSyncClient()


def test_a_port_in_use_is_explained(no_workspace, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        _, errors = command.finish(command.start("serve", "--prefect-port", taken.getsockname()[1]), status=2)
    assert "Choose another with --prefect-port" in errors


class Served:
    """``nerc serve``, once it is ready."""

    def __init__(self, command, *flags):
        ports = claim_port(), claim_port()
        self.prefect, self.mlflow = (f"http://127.0.0.1:{port}" for port in ports)
        self.api = f"{self.prefect}/api"
        self.process = command.start("serve", "--prefect-port", ports[0], "--mlflow-port", ports[1], *flags)
        self.printed = ""
        while "Ready" not in self.printed:
            self.printed += (line := self.process.stdout.readline())
            assert line, self.process.stderr.read()

    def states(self, flow):
        chosen = {"flows": {"name": {"any_": [flow]}}, "sort": "EXPECTED_START_TIME_ASC"}
        return [run["state_type"] for run in API.post(f"{self.api}/flow_runs/filter", json=chosen).json()]

    def deployment(self, flow):
        return API.get(f"{self.api}/deployments/name/{flow}/default").raise_for_status().json()

    def run(self, flow, **parameters):
        url = f"{self.api}/deployments/{self.deployment(flow)['id']}/create_flow_run"
        API.post(url, json={"parameters": parameters}).raise_for_status()


# One story, because starting the servers is most of its cost.
@pytest.mark.system
def test_serve_shows_earlier_runs_keeps_schedules_runs_deployments_and_survives_its_runner(
    home, corpus, write_corpus, command, wait_for, capsys
):
    offline = command.json("train", corpus, "--name", "m", "--lang", "en", "--models", "svm", "--folds", 0)
    Path("schedules.toml").write_text(
        '[retrain.m]\ncron = "* * * * *"\ntimezone = "Asia/Tokyo"\n[retrain.later]\ncron = "0 3 29 2 *"\n'
    )
    Served(command, "--config", "schedules.toml").process.kill()
    wait_for(lambda: not command.processes(), 30, pause=0.5)

    served = Served(command)
    assert served.prefect in served.printed
    assert (
        f"{served.mlflow}/#/experiments/{offline['experiment_id']}/runs?workflowType=machine_learning"
        in served.printed
    )
    assert "m: * * * * * (Asia/Tokyo)\n" in served.printed
    assert "later: 0 3 29 2 * (UTC). No model has that name yet" in served.printed

    assert served.states("train") == ["COMPLETED"]
    assert "<html" in httpx.get(served.prefect, follow_redirects=True).text
    file = {"run_id": offline["run_id"], "path": "training/options.json"}
    assert httpx.get(f"{served.mlflow}/get-artifact", params=file).json()["corpus"] == [corpus]
    for url in (f"{served.api}/flow_runs/filter", f"{served.mlflow}/api/2.0/mlflow/experiments/search"):
        for headers in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
            refused = httpx.post(url, json={"max_results": 1}, headers=headers)
            assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers

    Path("in.txt").write_text("Ana Ruiz flew to Lima on day 4 .")
    served.run("tag", model="m", input="in.txt", output="out.jsonl")
    wait_for(lambda: served.states("tag") == ["COMPLETED"], pause=1)
    assert json.loads(Path("out.jsonl").read_text())["spans"][0]["text"] == "Ana Ruiz"

    wait_for(lambda: "COMPLETED" in served.states("retrain"), pause=1)
    [decision, *_] = API.post(f"{served.api}/artifacts/filter", json={"sort": "KEY_ASC"}).json()
    assert "Unchanged: version 1 stays the champion of m" in decision["data"]
    pause = f"{served.api}/deployments/{served.deployment('retrain')['id']}/schedules"
    for schedule in served.deployment("retrain")["schedules"]:
        API.patch(f"{pause}/{schedule['id']}", json={"active": False}).raise_for_status()

    big = write_corpus(home.parent / "big.conll", documents=1500)
    parameters = {"corpus": big, "name": "m", "lang": "en", "models": "svm", "folds": 12, "workers": 1}
    served.run("train", **parameters)
    [first, *_] = wait_for(lambda: list(home.glob("stages/fold/[!.]*/stage.json")))
    made = first.stat().st_mtime_ns
    [runner] = [p for p in command.processes("nerc.flows.deployments") if "tether" not in p.cmdline()[2]]
    runner.kill()
    wait_for(lambda: served.states("train") == ["COMPLETED", "CRASHED"], 60, pause=0.5)
    assert not workspace.in_progress("flow")

    flags = [text for key, value in parameters.items() for text in ("--param", f"{key}={value}")]
    watch = ["deployment", "run", "train/default", *flags, "--watch"]
    env = {"PREFECT_API_URL": served.api, "PREFECT_HOME": str(home.parent / "client")}
    command.finish(command.start(*watch, module="prefect", **env))
    assert first.stat().st_mtime_ns == made
    assert main(["models", "--json"]) == 0
    versions = json.loads(capsys.readouterr().out)["versions"]
    assert [version["aliases"] for version in versions] == [["champion"], ["challenger"]]

    # What `--config` does with an edited file: it drops a schedule, and leaves the paused one paused.
    Path("schedules.toml").write_text('[retrain.m]\ncron = "* * * * *"\ntimezone = "Asia/Tokyo"\n')
    with environment(env), prefect_session():
        replace_schedules(read_schedules(Path("schedules.toml")))
        assert describe_schedules() == {"m": "* * * * * (Asia/Tokyo), paused"}

    served.process.send_signal(signal.SIGTERM)
    command.finish(served.process)
    assert not command.processes()
