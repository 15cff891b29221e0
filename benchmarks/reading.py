"""How fast corpora are read and converted, beside ``spacy convert``, at one size and at ten times that.

    NERC_CORPORA=... python benchmarks/reading.py [--copies 4]

Each figure comes from a fresh process. The input is copies of CoNLL-2002 esp.train.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nerc

READ = """
import json, sys, time
import nerc.formats
nerc.read(sys.argv[2])  # loads the compiled kernels
start = time.process_time()
corpus = nerc.read(sys.argv[1])
seconds = time.process_time() - start
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([seconds, int(peak.split()[1]) / 1024]))
"""


def cpu_seconds(*arguments: object) -> float:
    """Of a Python command, start-up included."""
    before = os.times()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=4, help="the smaller size; a copy has 264,715 tokens")
    copies = parser.parse_args().copies
    source = Path(os.environ["NERC_CORPORA"], "conll2002", "esp.train")
    corpus = nerc.read(source)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "one.conll").write_bytes(source.read_bytes() + b"\n")
        nerc.write(corpus, folder / "one.jsonl")
        nerc.write(corpus.take([0, 1, 2]), folder / "tiny.jsonl")

        print(f"{'nerc.read':10}{'tokens':>12}{'CPU s':>8}{'tokens/s':>12}{'peak MB':>9}")
        for suffix in ("conll", "jsonl"):
            for count in (copies, 10 * copies):
                path, tokens = folder / f"{count}.{suffix}", count * len(corpus.tokens)
                path.write_bytes((folder / f"one.{suffix}").read_bytes() * count)
                printed = subprocess.check_output([sys.executable, "-c", READ, path, folder / "tiny.jsonl"])
                seconds, peak = json.loads(printed)
                print(f"{suffix:10}{tokens:12,}{seconds:8.2f}{tokens / seconds:12,.0f}{peak:9,.0f}")

        path = folder / f"{copies}.conll"
        ours = cpu_seconds("-m", "nerc.cli", "convert", path, folder / "out.jsonl")
        theirs = cpu_seconds("-m", "spacy", "convert", path, folder, "--converter", "ner", "--n-sents", 10)
        start_up = cpu_seconds("-m", "spacy", "convert", "--help")
        print(f"\nWhole commands on {copies * len(corpus.tokens):,} tokens of columns, in CPU seconds:")
        print(f"nerc convert {ours:.2f}, spacy convert {theirs:.2f} (of which start-up {start_up:.2f})")
        print(f"ratio {theirs / ours:.1f}, or {(theirs - start_up) / ours:.1f} without spaCy's start-up")


if __name__ == "__main__":
    main()
