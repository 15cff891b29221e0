import json
from pathlib import Path

import pytest

import nerc
from nerc.batch import shards
from nerc.cli.main import main
from nerc.flows.servers import claim_port
from nerc.formats import sources


@pytest.fixture
def model(corpus, tmp_path):
    nerc.train(nerc.read(corpus), model="svm", lang="en").save(tmp_path / "model")
    return str(tmp_path / "model")


def write_input(count, text="Tom Hale flew to Lima on day"):
    Path("in.jsonl").write_text(
        "".join(json.dumps({"id": n, "text": f"{text} {n}"}) + "\n" for n in range(count))
    )


def test_the_flow_writes_what_the_command_writes(session, home, model, monkeypatch):
    from nerc.flows.tag import tag

    monkeypatch.setattr(shards, "SHARD_BYTES", 2000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 2000)
    write_input(200)
    summary = tag(model, "in.jsonl", "flow.parquet", workers=1)
    main(["tag", model, "in.jsonl", "-o", "command.parquet", "--workers", "1"])
    assert summary["documents"] == 200 and summary["entities"] == 400 and summary["shards"] > 2
    assert Path("flow.parquet").read_bytes() == Path("command.parquet").read_bytes()
    assert not any((home / "tagging").iterdir())

    Path("bad.jsonl").write_text('{"text": "Tom Hale"}\n{"text": 1}\n')
    with pytest.raises(nerc.UserError, match="1 malformed"):
        tag(model, "bad.jsonl", "out.jsonl", workers=1)
    assert len(nerc.read("out.jsonl")) == 1 and Path("out.jsonl.rejects.jsonl").exists()


@pytest.mark.system
def test_shards_run_on_a_dask_cluster_that_loses_a_worker(session, home, model, command, wait_for):
    distributed = pytest.importorskip("distributed")
    write_input(40_000, "Tom Hale flew to Lima on day . " * 30)
    address = f"tcp://127.0.0.1:{claim_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"module": "dask", "DASK_LOGGING__DISTRIBUTED": "error"}
    command.start("scheduler", "--port", address.rpartition(":")[2], *local, **quiet)
    workers = [
        command.start("worker", address, "--nthreads", 1, "--no-nanny", *local, **quiet) for _ in range(2)
    ]
    with distributed.Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        run = command.start("tag", model, "in.jsonl", "-o", "cluster.parquet", "--dask", address)
        wait_for(lambda: any(home.glob("tagging/*/*.arrows")) or run.poll() is not None)
        assert all(client.processing().values())
        workers[0].kill()
        command.finish(run)
    main(["tag", model, "in.jsonl", "-o", "local.parquet"])
    assert Path("cluster.parquet").read_bytes() == Path("local.parquet").read_bytes()
