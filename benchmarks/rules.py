"""Accuracy and CPU time of the rule tagger.

NERC_CORPORA=... python benchmarks/rules.py
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import nerc
from nerc import storage
from nerc.corpus import Corpus, Tokenizer
from nerc.evaluation.scores import score
from nerc.rules import Rules

NAMES = {"PERSON": "PER", "ORGANIZATION": "ORG", "LOCATION": "LOC"}
# The rules were developed on esp.train, ned.train and the first halves of the English corpora.
CORPORA = {
    "conll2002/esp.testa": "es",
    "conll2002/ned.testa": "nl",
    "ieer": "en",
    "wikigold/wikigold.conll.txt": "en",
}


def names_only(spans: pa.Table, also: tuple[str, ...] = ()) -> pa.Table:
    labels = pa.array([NAMES.get(label, label) for label in spans["label"].to_pylist()])
    spans = spans.set_column(spans.column_names.index("label"), "label", labels)
    return spans.filter(pc.is_in(labels, pa.array([*NAMES.values(), *also])))


def seconds(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return statistics.median(times)


def main() -> None:
    corpora = Path(os.environ["NERC_CORPORA"])
    print("| Corpus | Precision | Recall | F1 | PER | ORG | LOC |\n|---|---|---|---|---|---|---|")
    for name, lang in CORPORA.items():
        corpus = nerc.read(corpora / name)
        if lang == "en":
            corpus = corpus.take(range(len(corpus) // 2, len(corpus)))
        scores = score(names_only(corpus.spans, ("MISC",)), names_only(Rules.build(lang).find(corpus)))
        figures = [scores.total.precision, scores.total.recall, scores.total.f1]
        figures += [scores.by_type[label].f1 for label in NAMES.values()]
        print(f"| {name} | " + " | ".join(f"{100 * figure:.1f}" for figure in figures) + " |")

    rules = Rules.build("es")
    texts = nerc.read(corpora / "conll2002/esp.testa").documents["text"].to_pylist()
    batch, one = (Corpus.from_texts(part).tokenized(Tokenizer()) for part in (texts, texts[2:3]))
    # replace() drops what the corpus has cached.
    per_token = seconds(lambda: rules.columns(replace(batch)), 31) / len(batch.tokens)
    print(f"\n{len(batch.tokens):,} tokens: {per_token * 1e9:.0f} ns per token")
    latency = seconds(lambda: rules.columns(replace(one)), 501)
    print(f"one sentence of {len(one.tokens)} tokens: {latency * 1e3:.2f} ms")
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder) / "drug.txt"
        listed.write_text("aspirin")
        print(f"build: {seconds(lambda: Rules.build('es', [listed]), 5) * 1e3:.0f} ms")
        storage.save(rules, Path(folder) / "rules")
        print(f"load: {seconds(lambda: storage.load(Path(folder) / 'rules'), 11) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
