import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nerc
from nerc.batch import TagJob, run_job, shards
from nerc.cli.main import main
from nerc.formats import sources
from nerc.sample import sample_path

SENTENCES = [
    "Dr. Mira Tolvane flew to Paris 🚀 on Monday.",
    "",
    'Acme Corp. hired\t"Tom Hale"\r\nin London.',
    " \n",
]
TEXTS = [f"{text} {n}" if text.strip() else text for n in range(60) for text in SENTENCES]


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch") / "model"
    nerc.train(nerc.read(sample_path("en")), model="svm", lang="en").save(folder)
    return folder


@pytest.fixture(autouse=True)
def small_shards(monkeypatch, tmp_path):
    monkeypatch.setattr(shards, "SHARD_BYTES", 2000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 2000)
    monkeypatch.chdir(tmp_path)
    write_lines("in.jsonl", [{"id": n, "text": text, "meta": {"n": n}} for n, text in enumerate(TEXTS)])


@pytest.fixture
def tag(model):
    return lambda *arguments: main(["tag", str(model), *map(str, arguments)])


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def read_lines(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_the_output_is_the_librarys_in_the_inputs_order(tag, model):
    assert tag("in.jsonl", "-o", "out.jsonl", "--workers", 2) == 0
    rows, expected = read_lines("out.jsonl"), nerc.load(model).tag(TEXTS).to_pylist()
    assert [(row["id"], row["text"], row["meta"]) for row in rows] == [
        (n, t, {"n": n}) for n, t in enumerate(TEXTS)
    ]
    found = [{"doc": row["id"], **span} for row in rows for span in row["spans"]]
    assert found and found == [{key: span[key] for key in found[0]} for span in expected]
    assert {row["model_version"].partition("@")[0] for row in rows} == {"model"}
    assert sorted(os.listdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    "name", ["out.parquet", "out.jsonl.gz", "out.conll", "out.json", "out.sgml", "out.html"]
)
def test_any_number_of_workers_gives_the_same_bytes(name, tag, model):
    tag("in.jsonl", "-o", f"1{name}", "--workers", 1)
    tag("in.jsonl", "-o", f"2{name}", "--workers", 2)
    assert Path(f"1{name}").read_bytes() == Path(f"2{name}").read_bytes()
    if name != "out.html":
        assert len(nerc.read(f"2{name}").spans) == len(nerc.load(model).tag(TEXTS))


def test_each_kind_of_input_is_cut_between_documents(tag):
    texts = [f"Tom Hale,\nof Paris, is {n}." for n in range(300)]
    Path("in.txt.gz").write_bytes(gzip.compress("\n\n".join(texts).encode()))
    Path("in.csv").write_text("text\n" + "".join(f'"{text}"\n' for text in texts))
    Path("in.json").write_text(json.dumps([{"text": text} for text in texts]))
    pq.write_table(pa.table({"text": texts}), "in.parquet")
    for name in ("in.sgml", "brat"):
        nerc.write(nerc.Corpus.from_texts(texts), name)
    for name in ("in.txt.gz", "in.csv", "in.json", "in.parquet", "in.sgml", "brat"):
        assert tag(name, "-o", "out.jsonl", "--workers", 1) == 0
        assert [(row["id"], row["text"]) for row in read_lines("out.jsonl")] == [
            (str(n), t) for n, t in enumerate(texts)
        ]


@pytest.mark.parametrize("mark", ["", "-DOCSTART- O O\n\n"])
def test_a_column_file_keeps_its_columns(mark, tag):
    content = f"{mark}Tom NNP B-X\nHale NNP I-X\n# SYM O\n\nParis NNP O\n\n" * 200
    Path("in.conll").write_text(content)
    tag("in.conll", "-o", "out.conll", "--workers", 1)
    rows = [line.split() for line in Path("out.conll").read_text().splitlines()]
    assert [row[0::2][:2] for row in rows if "-DOCSTART-" not in row] == [
        line.split()[0::2] for line in content.splitlines() if "-DOCSTART-" not in line
    ]
    assert {len(row) for row in rows} == {0, 4} and any(row[-1:] == ["B-PER"] for row in rows)
    assert len(nerc.read("out.conll")) == len(nerc.read("in.conll"))


def test_parquet_columns_keep_their_types(tag):
    table = pa.table(
        {
            "id": pa.array([7, 8], pa.int64()),
            "body": ["Tom Hale", ""],
            "day": pa.array([1, None], pa.date32()),
        }
    )
    pq.write_table(table, "in.parquet")
    tag("in.parquet", "-o", "out.parquet")
    assert pq.read_table("out.parquet").select(["id", "day"]).equals(table.select(["id", "day"]))
    tag("in.parquet", "-o", "out.jsonl")
    assert [row["day"] for row in read_lines("out.jsonl")] == ["1970-01-02", None]


def test_a_field_that_changes_late_still_fits_the_parquet_file(tag):
    records = [{"id": n, "text": "Tom Hale rows", "n": n, "meta": {"a": 1}} for n in range(200)]
    write_lines("in.jsonl", [*records, {"id": "last", "text": "", "n": 0.5, "new": [1], "meta": {"b": "x"}}])
    tag("in.jsonl", "-o", "out.parquet", "--workers", 1)
    rows = pq.read_table("out.parquet").to_pylist()
    assert [(row["id"], row["n"], row["new"], row["meta"]) for row in (rows[1], rows[-1])] == [
        ("1", 1, None, {"a": 1, "b": None}),
        ("last", 0.5, [1], {"a": None, "b": "x"}),
    ]


def test_malformed_records_are_set_aside(tag, capsys):
    lines = Path("in.jsonl").read_bytes().splitlines()
    lines[3], lines[100], lines[200] = b'{"id": 3, "te', b'{"text": 7}', b'{"text": "\xe9"}'
    Path("bad.jsonl").write_bytes(b"\n".join(lines))
    assert tag("bad.jsonl", "-o", "out.jsonl") == 3
    assert "3 malformed records" in capsys.readouterr().err
    assert [row["id"] for row in read_lines("out.jsonl")] == [
        n for n in range(len(TEXTS)) if n not in (3, 100, 200)
    ]
    rejects = read_lines("out.jsonl.rejects.jsonl")
    assert [row["line"] for row in rejects] == [4, 101, 201] and rejects[0]["record"] == '{"id": 3, "te'
    assert all(word in row["reason"] for word, row in zip(("JSON", "string", "UTF-8"), rejects))
    assert tag("in.jsonl", "-o", "out.jsonl") == 0 and not Path("out.jsonl.rejects.jsonl").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["in.jsonl", "-o", "./in.jsonl"], "also an input"),
        ([".", "-o", "in.jsonl"], "also an input"),
        (["in.jsonl", "-o", "out.jsonl", "--rejects", "in.jsonl"], "also an input"),
        (["in.jsonl", "-o", "out.jsonl", "--text-field", "body"], "No record could be read"),
        (["in.jsonl", "-o", "out.jsonl", "--min-score", "80"], "between 0 and 1"),
        (["in.jsonl", "-o", "out.jsonl", "--workers", "0"], "1 or more"),
        (["gone.jsonl", "-o", "out.jsonl"], "no such file"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(arguments, message, tag, capsys):
    before = Path("in.jsonl").read_bytes()
    assert tag(*arguments) == 2 and message in capsys.readouterr().err
    assert os.listdir() == ["in.jsonl"] and Path("in.jsonl").read_bytes() == before


def test_a_folder_of_texts_gives_a_brat_pair_per_file(tag):
    texts = {"a": "\ufeffTom Hale rows.\r\n\r\nTom Hale rests.\n".encode(), "empty": b""}
    Path("notes").mkdir()
    for name, data in texts.items():
        Path("notes", f"{name}.txt").write_bytes(data)
    assert tag("notes", "-o", "tagged") == 0
    assert {path.stem: path.read_bytes() for path in Path("tagged").glob("*.txt")} == texts
    assert " 1 9\tTom Hale\n" in Path("tagged/a.ann").read_text()


def test_min_score_keeps_the_surer_entities(tag):
    tag("in.jsonl", "-o", "all.jsonl", "--workers", 1)
    scores = sorted(span["score"] for row in read_lines("all.jsonl") for span in row["spans"])
    least = scores[len(scores) // 2]
    tag("in.jsonl", "-o", "some.jsonl", "--min-score", least, "--workers", 1)
    kept = sorted(span["score"] for row in read_lines("some.jsonl") for span in row["spans"])
    assert kept == [score for score in scores if score >= least] != scores


def test_standard_input_streams_to_standard_output(tag, monkeypatch, capfd):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(Path("in.jsonl").read_bytes())))
    )
    assert tag("--workers", 1) == 0
    assert [json.loads(line)["text"] for line in capfd.readouterr().out.splitlines()] == TEXTS


def test_an_empty_input_gives_an_empty_output(tag):
    Path("empty.txt").touch()
    for name in ("out.jsonl", "out.parquet", "out.json", "out.conll"):
        assert tag("empty.txt", "-o", name) == 0
    assert (
        read_lines("out.jsonl")
        == json.loads(Path("out.json").read_text())
        == pq.read_table("out.parquet").to_pylist()
    )


def interrupted(model, output, after):
    def stop(summary):
        if summary.shards == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(TagJob.of(model, "m@1", "in.jsonl", output), 1, progress=stop)
    assert not Path(output).exists()


def test_a_job_resumes_and_redoes_a_damaged_shard(model):
    run_job(TagJob.of(model, "m@1", "in.jsonl", "whole.parquet"), 1)
    interrupted(model, "out.parquet", after=4)
    damaged = min(Path(".out.parquet.shards").glob("*.arrows"))
    os.truncate(damaged, damaged.stat().st_size // 2)
    assert run_job(TagJob.of(model, "m@1", "in.jsonl", "out.parquet"), 2).reused == 3
    assert Path("out.parquet").read_bytes() == Path("whole.parquet").read_bytes()


def test_nothing_stale_is_reused(model):
    interrupted(model, "out.jsonl", after=3)
    assert run_job(TagJob.of(model, "m@2", "in.jsonl", "out.jsonl"), 1).reused == 0
    interrupted(model, "new.jsonl", after=3)
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace("Paris", "Milan", 1))
    assert run_job(TagJob.of(model, "m@1", "in.jsonl", "new.jsonl"), 1).reused == 2
    assert "Milan" in read_lines("new.jsonl")[0]["text"]


def test_a_killed_worker_is_replaced(model):
    def kill_one(summary):
        if summary.shards == 1:
            next(p for p in psutil.Process().children() if p.pid not in before).kill()

    before = {process.pid for process in psutil.Process().children()}
    run_job(TagJob.of(model, "m@1", "in.jsonl", "out.jsonl"), 2, progress=kill_one)
    assert [row["text"] for row in read_lines("out.jsonl")] == TEXTS


def test_a_killed_job_leaves_no_process_and_resumes(tag, model, monkeypatch, capsys):
    monkeypatch.undo()
    monkeypatch.chdir(model.parent)
    data = b"".join(b'{"text": "Tom Hale%s%d"}\n' % (b" " * 2000, n) for n in range(14_000))
    Path("big.jsonl").write_bytes(data)
    command = [sys.executable, "-m", "nerc.cli", "tag", str(model), "-o", "killed.jsonl", "--workers", "2"]
    # Standard input stays open, so the job cannot end before it is killed.
    with subprocess.Popen(command, stdin=subprocess.PIPE) as job:
        job.stdin.write(data)
        while not any(Path(".killed.jsonl.shards").glob("*.arrows")):
            assert job.poll() is None
            time.sleep(0.02)
        workers = psutil.Process(job.pid).children()
        job.send_signal(signal.SIGKILL)
    _, alive = psutil.wait_procs(workers, timeout=1)
    assert len(workers) == 2 and all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert not Path("killed.jsonl").exists()
    with open("big.jsonl") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert tag("-o", "killed.jsonl") == 0 and "Resumed" in capsys.readouterr().err
    tag("big.jsonl", "-o", "whole.jsonl")
    assert Path("killed.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_one_sentence_needs_no_heavy_import(model):
    heavy = {"prefect", "mlflow", "pandas", "sklearn", "scipy.linalg", "rich", "nerc.batch.pool"}
    script = f"import sys; from nerc.cli.main import main; main(['tag', {str(model)!r}]); print(*sys.modules)"
    for _ in range(2):  # The first may compile kernels, and the compiler imports SciPy.
        printed = subprocess.check_output([sys.executable, "-c", script], input="Tom Hale rows.", text=True)
    row, modules = printed.splitlines()
    assert json.loads(row)["text"] == "Tom Hale rows." and not heavy & set(modules.split())
