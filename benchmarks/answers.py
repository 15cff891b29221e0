"""Question answering on XQuAD, with all 240 paragraphs of a language as one collection.

NERC_CORPORA=... python benchmarks/answers.py          the odd articles, which nothing was tuned on
NERC_CORPORA=... python benchmarks/answers.py --tuning the even articles
NERC_CORPORA=... python benchmarks/answers.py --scale  time and memory with 100,000 documents
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

import pyarrow as pa
import regex

import nerc
from nerc.answers.indexing import write_index
from nerc.answers.questions import Question, analyse
from nerc.answers.ranking import answer
from nerc.answers.search import Index
from nerc.corpus import Corpus, span_table
from nerc.rules import Rules
from nerc.rules.lists import function_words

TRAINING = {"en": "wikigold/wikigold.conll.txt", "es": "conll2002/esp.train"}
ARTICLES = {"en": r"\b(a|an|the)\b", "es": r"\b(un|una|unos|unas|el|la|los|las)\b"}
EVERY_KIND = ["person", "organisation", "location", "other", "date", "time", "money", "percent", "quantity"]


class Untyped:
    """Candidates without a tagger: every run of capitalised words, and every number."""

    labels = EVERY_KIND  # so that the rules add nothing

    def __init__(self, lang: str) -> None:
        word = rf"(?!(?i:{'|'.join(function_words(lang))})\b)\p{{Lu}}[\w-]*"
        self.pattern = regex.compile(rf"\b(?:{word}(?: {word})*|\d+(?:[.,]\d+)*)")

    def find(self, corpus: Corpus) -> pa.Table:
        texts = corpus.documents["text"].to_pylist()
        rows = [
            (doc, *m.span(), "MISC") for doc, text in enumerate(texts) for m in self.pattern.finditer(text)
        ]
        return span_table(*zip(*rows))


def normalised(text: str, lang: str) -> list[str]:
    """As in the SQuAD and MLQA scorers: lower case, without punctuation or articles."""
    text = "".join(c for c in text.lower() if not unicodedata.category(c).startswith("P") and c not in "$+")
    return re.sub(ARTICLES[lang], " ", text).split()


def measure(
    index: Index, questions: list[tuple[Question, str]], lang: str, typed: bool
) -> tuple[float, float]:
    """Exact match and MRR@5."""
    ranks = []
    for question, gold in questions:
        question = question if typed else question._replace(fit=dict.fromkeys(EVERY_KIND, 1.0))
        found = [normalised(found.text, lang) for found in answer(index, question).answers]
        ranks.append(found.index(normalised(gold, lang)) + 1 if normalised(gold, lang) in found else 0)
    return ranks.count(1) / len(ranks), sum(1 / rank for rank in ranks if rank) / len(ranks)


def xquad(corpora: Path, lang: str, half: int) -> tuple[list[str], list[tuple[Question, str]]]:
    articles = json.loads((corpora / f"xquad/xquad.{lang}.json").read_text("utf-8"))["data"]
    asked = [
        qa for article in articles[half::2] for paragraph in article["paragraphs"] for qa in paragraph["qas"]
    ]
    texts = [paragraph["context"] for article in articles for paragraph in article["paragraphs"]]
    return texts, [(analyse(qa["question"]), qa["answers"][0]["text"]) for qa in asked]


def accuracy(corpora: Path, half: int, scratch: Path) -> None:
    for lang, training in TRAINING.items():
        texts, asked = xquad(corpora, lang, half)
        questions = [(question, gold) for question, gold in asked if question.asks]
        print(f"\n{lang}: {len(questions)} of {len(asked)} questions ask for an entity")
        model = nerc.train(nerc.read(corpora / training), "svm", lang=lang)
        for name, tagger, typed in [
            ("untyped candidates", Untyped(lang), False),
            ("rules", Rules.build(lang), True),
            ("svm", model, True),
            ("svm, types ignored", model, False),
        ]:
            write_index([Corpus.from_texts(texts)], tagger, tagger.labels, lang, scratch / "index")
            exact, mrr = measure(Index(scratch / "index"), questions, lang, typed)
            print(f"  {name:20} exact match {100 * exact:4.1f}   MRR@5 {100 * mrr:4.1f}")


def scale(corpora: Path, scratch: Path) -> None:
    """Index the XQuAD paragraphs among documents made of three news sentences each, and ask one question."""
    corpus = nerc.read(corpora / TRAINING["es"])
    nerc.train(corpus.take(range(2000)), "svm", lang="es").save(scratch / "model")
    news, paragraphs = corpus.documents["text"].to_pylist(), xquad(corpora, "es", 0)[0]
    for size in (1_000, 100_000):
        with (scratch / "input.jsonl").open("w") as file:
            for i in range(size):
                filler = " ".join(news[i * step % len(news)] for step in (1, 7, 31))
                print(json.dumps({"text": paragraphs[i] if i < len(paragraphs) else filler}), file=file)
        for command in (
            ["index", "model", "input.jsonl", "-o", "index"],
            ["ask", "index", "¿Qué poeta alemán era descendiente de hugonotes?"],
        ):
            # The child reports its own peak: its resource usage would count this process's memory too.
            code = "import nerc.cli.main as m; assert not m.main(); print(open('/proc/self/status').read())"
            start, before = time.perf_counter(), os.times()
            done = subprocess.run(
                [sys.executable, "-c", code, *command],
                cwd=scratch,
                capture_output=True,
                text=True,
                check=True,
            )
            wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
            peak = int(done.stdout.partition("VmHWM:")[2].split()[0]) / 1024
            print(f"{size:7,} documents, {command[0]:5}: {wall:5.2f} s, {cpu:5.2f} CPU s, {peak:4.0f} MB")
        stored = sum(file.stat().st_size for file in (scratch / "index").rglob("*"))
        given = (scratch / "input.jsonl").stat().st_size
        print(f"{'':19}input {given / 1e6:.0f} MB, index {stored / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--scale", action="store_true")
    args, corpora = parser.parse_args(), Path(os.environ["NERC_CORPORA"])
    with tempfile.TemporaryDirectory() as scratch:
        if args.scale:
            scale(corpora, Path(scratch))
        else:
            accuracy(corpora, 0 if args.tuning else 1, Path(scratch))


if __name__ == "__main__":
    main()
