"""``nerc tag`` from JSONL to Parquet: memory at two sizes, a second worker's gain, and the library's speed.

    NERC_CORPORA=... python benchmarks/batch.py [--millions 100]

Run it on a quiet machine: the speeds are by the wall clock. The model is ``svm``, trained on CoNLL-2002
esp.train. The input repeats the Spanish WikiNEuRal text (450,000 tokens, about a shard), a sentence to a record.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import nerc


def write_input(path: Path, texts: list[str], copies: int) -> None:
    encoded = [json.dumps(text, ensure_ascii=False) for text in texts]
    with path.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            file.writelines(f'{{"id": "{copy}-{n}", "text": {text}}}\n' for n, text in enumerate(encoded))


def run_command(model: Path, source: Path, workers: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the peak resident MB of the largest process."""
    command = [sys.executable, "-m", "nerc.cli", "tag", model, source, "-o", source.with_suffix(".parquet")]
    before, start, peak = os.times(), time.perf_counter(), 0
    with subprocess.Popen([*command, "--workers", str(workers)], stderr=subprocess.DEVNULL) as job:
        while job.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for process in [psutil.Process(job.pid), *psutil.Process(job.pid).children()]:
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peak = max(peak, int(status.split("VmHWM:")[1].split()[0]))
            with suppress(subprocess.TimeoutExpired):
                job.wait(0.5)
    if job.returncode:
        raise SystemExit(f"nerc tag ended with status {job.returncode}")
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1024


def library_speed(model: nerc.Model, texts: list[str], tokens: int) -> float:
    """Tokens per CPU second of ``model.tag`` on texts in memory: the median of seven calls, after a first."""
    seconds = []
    for _ in range(8):
        start = time.process_time()
        model.tag(texts)
        seconds.append(time.process_time() - start)
    return tokens / sorted(seconds[1:])[3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=100, help="tokens in the larger input")
    millions = parser.parse_args().millions
    corpora = Path(os.environ["NERC_CORPORA"])
    texts = nerc.read(corpora / "wikineural_es").documents["text"].to_pylist()
    model = nerc.train(nerc.read(corpora / "conll2002" / "esp.train"), model="svm", lang="es")
    per_copy = len(nerc.Corpus.from_texts(texts).tokenized(model.frontend.tokenizer).tokens)
    library = library_speed(model, texts, per_copy)
    print(f"The library tags {library:,.0f} tokens/s.\n")

    print(f"{'tokens':>12}{'workers':>9}{'wall s':>8}{'CPU s':>8}{'tokens/s':>12}{'peak MB':>9}")
    speed = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model")
        for share in (0.1, 1):
            copies = max(round(share * millions * 1e6 / per_copy), 1)
            write_input(folder / "in.jsonl", texts, copies)
            for workers in (1, 2):
                wall, cpu, peak = run_command(folder / "model", folder / "in.jsonl", workers)
                speed[workers] = copies * per_copy / wall
                print(
                    f"{copies * per_copy:12,}{workers:9}{wall:8.1f}{cpu:8.1f}{speed[workers]:12,.0f}{peak:9,.0f}"
                )
    print(f"\nOne worker, file to file, runs at {speed[1] / library:.0%} of the library's speed.")
    print(f"Two workers are {speed[2] / speed[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
