import json
import signal
import socket

import httpx
import pytest

from nerc.cli.main import main
from nerc.flows.servers import claim_port
from nerc.tasks import workspace


def test_a_port_in_use_is_explained(no_workspace, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        _, errors = command.finish(command.start("serve", "--prefect-port", taken.getsockname()[1]), status=2)
    assert "Choose another with --prefect-port" in errors


@pytest.mark.system
def test_serve_shows_earlier_runs_runs_deployments_and_survives_its_runner(
    home, corpus, write_corpus, command, wait_for, capsys
):
    quick = ["--name", "m", "--lang", "en", "--models", "svm", "--folds", 0]
    offline = command.json("train", corpus, *quick)
    prefect, mlflow = (f"http://127.0.0.1:{claim_port()}" for _ in range(2))
    serve = command.start(
        "serve", "--prefect-port", prefect.split(":")[2], "--mlflow-port", mlflow.split(":")[2]
    )
    printed = ""
    while "Ready" not in printed:
        printed += (line := serve.stdout.readline())
        assert line, serve.stderr.read()
    assert prefect in printed and f"{mlflow}/#/experiments?workflowType=machine_learning" in printed

    def states():
        runs = httpx.post(f"{prefect}/api/flow_runs/filter", json={"sort": "EXPECTED_START_TIME_ASC"}).json()
        return [run["state_type"] for run in runs]

    assert states() == ["COMPLETED"]
    assert "<html" in httpx.get(prefect, follow_redirects=True).text
    plot = httpx.get(
        f"{mlflow}/get-artifact", params={"run_id": offline["run_id"], "path": "training/options.json"}
    )
    assert plot.json()["corpus"] == [corpus]

    for url in (f"{prefect}/api/flow_runs/filter", f"{mlflow}/api/2.0/mlflow/experiments/search"):
        for headers in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
            refused = httpx.post(url, json={"max_results": 1}, headers=headers)
            assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers

    big = write_corpus(home.parent / "big.conll", documents=1500)
    parameters = {"corpus": big, "name": "m", "lang": "en", "models": "svm", "folds": 12, "workers": 1}
    deployment = httpx.get(f"{prefect}/api/deployments/name/train/default").json()["id"]
    httpx.post(f"{prefect}/api/deployments/{deployment}/create_flow_run", json={"parameters": parameters})
    [first, *_] = wait_for(lambda: list(home.glob("stages/fold/[!.]*/stage.json")))
    made = first.stat().st_mtime_ns
    [runner] = [p for p in command.processes("nerc.flows.deployments") if "tether" not in p.cmdline()[2]]
    runner.kill()
    wait_for(lambda: states() == ["COMPLETED", "CRASHED"], 60)
    assert not workspace.in_progress("flow")

    flags = [
        text for key, value in (parameters | {"workers": 2}).items() for text in ("--param", f"{key}={value}")
    ]
    watch = ["deployment", "run", "train/default", *flags, "--watch"]
    env = {"PREFECT_API_URL": f"{prefect}/api", "PREFECT_HOME": str(home.parent / "client")}
    command.finish(command.start(*watch, module="prefect", **env))
    assert first.stat().st_mtime_ns == made
    assert main(["models", "--json"]) == 0
    assert [v["aliases"] for v in json.loads(capsys.readouterr().out)["versions"]] == [
        ["champion"],
        ["challenger"],
    ]

    serve.send_signal(signal.SIGTERM)
    command.finish(serve)
    assert not command.processes()
