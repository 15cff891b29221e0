"""``nerc tag`` from JSONL to Parquet: memory at two sizes, a second worker's gain, and the library's speed.

    NERC_CORPORA=... python benchmarks/batch.py [--millions 100] [--model FOLDER]

Run it on a quiet machine: the speeds are by the wall clock. The model is ``svm``, trained on CoNLL-2002
esp.train unless ``--model`` names an exported one. The input repeats the Spanish WikiNEuRal text (450,000
tokens, several shards), a sentence to a record.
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
from threadpoolctl import threadpool_limits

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
    """Tokens per second of ``model.tag`` on texts in memory, in whichever size of batch is fastest."""
    model.tag(texts[:10])
    medians = []
    for size in (2_000, 6_000, len(texts)):
        seconds = []
        for _ in range(3):
            start = time.process_time()
            for first in range(0, len(texts), size):
                model.tag(texts[first : first + size])
            seconds.append(time.process_time() - start)
        medians.append(sorted(seconds)[1])
    return tokens / min(medians)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=100, help="tokens in the largest input")
    parser.add_argument("--model", type=Path, help="an exported model")
    args, corpora = parser.parse_args(), Path(os.environ["NERC_CORPORA"])
    texts = nerc.read(corpora / "wikineural_es").documents["text"].to_pylist()
    training = corpora / "conll2002" / "esp.train"
    model = nerc.load(args.model) if args.model else nerc.train(nerc.read(training), "svm", lang="es")
    per_copy = len(nerc.Corpus.from_texts(texts).tokenized(model.frontend.tokenizer).tokens)
    with threadpool_limits(1):
        library = library_speed(model, texts, per_copy)
    print(f"The library tags {library:,.0f} tokens per CPU second.\n")

    print("| Tokens | Workers | Wall s | CPU s | Tokens/s | Largest process, MB |\n|---|---|---|---|---|---|")
    speed = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model")
        for share, workers in ((0.1, 2), (1, 1), (1, 2)):
            copies = max(round(share * args.millions * 1e6 / per_copy), 1)
            write_input(folder / "in.jsonl", texts, copies)
            wall, cpu, peak = run_command(folder / "model", folder / "in.jsonl", workers)
            speed[share, workers] = rate = copies * per_copy / wall
            cells = f"{copies * per_copy:,} | {workers} | {wall:.1f} | {cpu:.1f} | {rate:,.0f} | {peak:,.0f}"
            print(f"| {cells} |", flush=True)
    print(f"\nOne worker, file to file, runs at {speed[1, 1] / library:.0%} of the library's speed.")
    print(f"Two workers are {speed[1, 2] / speed[1, 1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
