"""After each fault the champion loads, no process or run is left running, and finished work is reused."""

import os
import resource
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import nerc
from nerc.errors import UserError
from nerc.flows.servers import claim_port, start_mlflow
from nerc.tasks.locate import locate_model

# Enough folds that a kill after the first one lands mid-run.
LONG = {"name": "m", "lang": "en", "models": "svm", "folds": 12}
FLAGS = [text for key, value in LONG.items() for text in (f"--{key}", value)]


def train(corpus, **options):
    from nerc.flows.train import train

    return train(corpus, **{**LONG, "workers": 1, **options})


def finished_folds(home):
    return {path: path.stat().st_mtime_ns for path in home.glob("stages/fold/[!.]*/stage.json")}


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def model_files(spec):
    return {path.name: path.read_bytes() for path in locate_model(spec)[0].iterdir()}


def unfinished_tasks():
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        chosen = {"task_runs": {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}}
        return client.request("POST", "/task_runs/count", json=chosen).json()


@pytest.fixture
def big(tmp_path, write_corpus):
    return write_corpus(tmp_path / "big.conll", documents=1500)


@pytest.mark.system
def test_a_killed_worker_is_replaced_and_the_model_is_that_of_one_worker(
    session, home, big, command, wait_for
):
    run = command.start("train", big, *FLAGS, "--workers", 2)
    wait_for(lambda: finished_folds(home))
    command.processes("spawn_main")[0].kill()
    output, errors = command.finish(run)
    assert "A worker process died" in errors and "version 1 of m, the champion" in output
    wait_for(lambda: not command.processes() and not unfinished_tasks(), 20)

    from nerc.tasks.store import clean

    clean()
    train(big)
    assert model_files("m@1") == model_files("m@2")


@pytest.mark.system
def test_a_killed_flow_leaves_nothing_running_and_the_next_run_resumes(home, big, command, wait_for):
    run = command.start("train", big, *FLAGS, "--workers", 2)
    done = wait_for(lambda: finished_folds(home))
    run.kill()
    run.communicate()
    wait_for(lambda: not command.processes(), 30)

    output, errors = command.finish(command.start("train", big, *FLAGS, "--workers", 1))
    assert "Reusing" in errors and done.items() <= finished_folds(home).items()
    assert not command.processes() and nerc.load(locate_model("m")[0]).labels
    database = home / "prefect" / "prefect.db"
    assert query(database, "SELECT state_type FROM flow_run ORDER BY created") == [
        ("CRASHED",),
        ("COMPLETED",),
    ]
    assert {*query(database, "SELECT state_type FROM task_run")} <= {("CRASHED",), ("COMPLETED",)}


@pytest.mark.system
def test_ctrl_c_stops_everything_without_a_traceback(session, home, big, command, wait_for):
    # Tests that run in the background ignore SIGINT, and the command would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = command.start("train", big, *FLAGS, "--workers", 2)
    signal.signal(signal.SIGINT, before)
    wait_for(lambda: finished_folds(home))
    for process in command.processes():  # As a terminal does.
        process.send_signal(signal.SIGINT)
    command.finish(run, status=130)
    wait_for(lambda: not command.processes() and not unfinished_tasks(), 20)


@pytest.mark.system
def test_two_first_runs_at_once_both_register_and_record_every_task(no_workspace, corpus, command):
    runs = [command.start("train", corpus, *FLAGS, "--folds", 2, "--workers", 1) for _ in range(2)]
    outputs = "".join(command.finish(run)[0] for run in runs)
    assert "version 1 of m, the champion" in outputs and "version 2 of m, the challenger" in outputs
    assert "nerc promote m 2" in outputs and not command.processes()
    database = no_workspace / "prefect" / "prefect.db"
    assert query(database, "SELECT DISTINCT state_type FROM task_run") == [("COMPLETED",)]
    assert query(database, "SELECT count(*) FROM task_run WHERE name LIKE 'log and register%'") == [(2,)]


@pytest.mark.parametrize("limit", [2_000, 100_000], ids=["while storing stages", "while logging"])
def test_a_full_disk_fails_cleanly(session, home, corpus, write_corpus, limit):
    train(corpus, folds=0)
    champion = model_files("m")
    write_corpus(Path(corpus), seed=1)
    # A cap on the size of files makes this process's writes fail part-way, as a full disk does.
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        with pytest.raises((OSError, UserError), match="too large|disk"):
            train(corpus, folds=0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert model_files("m") == champion and not list(home.glob("stages/*/.partial-*"))
    assert train(corpus, folds=0)["version"] == 2
    assert ("RUNNING",) not in query(home / "mlflow.db", "SELECT status FROM runs")


@pytest.mark.system
def test_mlflow_going_down_costs_no_training(session, home, corpus, monkeypatch):
    from prefect import flow

    from nerc.flows.train import compare, publish
    from nerc.tasks.request import Request

    port = claim_port()
    server = start_mlflow(port)
    try:
        server.wait_until_up()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        train(corpus, folds=0)
        assert nerc.load(locate_model("m")[0]).labels

        @flow
        def cut_off():
            trial = compare(Request.from_options(corpus=corpus, **{**LONG, "folds": 2, "workers": 1}))
            server.stop()
            publish(trial)

        for attempt in (cut_off, lambda: train(corpus, folds=3)):
            with pytest.raises(UserError, match=f"MLflow at {server.url} failed.*refused"):
                attempt()
    finally:
        if server.running:
            server.stop()
    done = finished_folds(home)
    assert len(done) == 2
    del os.environ["MLFLOW_TRACKING_URI"]
    assert train(corpus, folds=2)["version"] == 2 and finished_folds(home) == done


@pytest.mark.system
def test_folds_run_on_a_dask_cluster_that_loses_a_worker(session, home, big, command, wait_for):
    distributed = pytest.importorskip("distributed")
    address = f"tcp://127.0.0.1:{claim_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"module": "dask", "DASK_LOGGING__DISTRIBUTED": "error"}
    command.start("scheduler", "--port", address.rpartition(":")[2], *local, **quiet)
    workers = [
        command.start("worker", address, "--nthreads", 1, "--no-nanny", *local, **quiet) for _ in range(2)
    ]
    with distributed.Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        run = command.start("train", big, *FLAGS, "--dask", address)
        wait_for(lambda: finished_folds(home) or run.poll() is not None)
        assert all(client.processing().values()) and len(finished_folds(home)) < LONG["folds"]
        workers[0].kill()
        output, _ = command.finish(run)
    assert "version 1 of m, the champion" in output and len(finished_folds(home)) == LONG["folds"]
    wait_for(lambda: not unfinished_tasks(), 20)
