"""How many labelled tokens nerc suggest saves, beside sentences taken at random.

    NERC_CORPORA=... python benchmarks/suggest.py [--strategies] [CORPUS...]

The training split stands in for unlabelled text, and its gold labels for the person who corrects. The rules
pick the first batch, and an svm trained on all that is labelled so far picks each later one. Either way of
choosing trains on single sentences. Scores are on the test split; --strategies compares ways of choosing
on the development split instead.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import nerc
from nerc.evaluation.scores import score
from nerc.review.selection import Strategy
from nerc.review.sentences import by_sentence
from nerc.review.suggest import suggest
from nerc.rules import Rules

# The training, development and test splits, the language, and the tokens that suggest may have labelled.
CORPORA = {
    "es": ("conll2002/esp.train", "conll2002/esp.testa", "conll2002/esp.testb", "es", 50_000),
    "nl": ("conll2002/ned.train", "conll2002/ned.testa", "conll2002/ned.testb", "nl", 50_000),
    "ncbi": ("ncbi_disease/train.tsv", "ncbi_disease/devel.tsv", "ncbi_disease/test.tsv", "en", 25_000),
}
STRATEGIES = {
    "least confidence": Strategy(sharpness=1, spread=0, repeat=1),
    "+ varied": Strategy(sharpness=1, spread=0),
    "+ common words": Strategy(sharpness=1),
    "+ mild doubts (default)": Strategy(),
}
ROUNDS = 5


class Simulation:
    def __init__(self, training, scored, lang):
        self.text, self.scored, self.lang = nerc.read(training), nerc.read(scored), lang
        sentences = by_sentence(self.text)
        self.gold = replace(sentences, documents=sentences.documents.drop_columns("continues"))
        self.lengths = np.diff(self.gold.document_edges)
        self.row = dict(zip(self.gold.fingerprints.tolist(), range(len(self.gold))))

    def within(self, rows, tokens):
        return np.array(rows)[np.cumsum(self.lengths[rows]) <= tokens].tolist()

    def train(self, rows, seed):
        model = nerc.train(self.gold.take(sorted(rows)), "svm", lang=self.lang, seed=seed)
        return model, 100 * score(self.scored.spans, model.find(self.scored)).total.f1

    def random(self, sizes, seed):
        order = np.random.default_rng(seed).permutation(len(self.gold))
        return [self.train(self.within(order, tokens), seed)[1] for tokens in sizes]

    def suggested(self, sizes, seed, strategy):
        tagger, rows, scores = Rules.build(self.lang), [], []
        text = self.text.with_spans(self.text.spans[:0])
        for tokens in sizes:
            picked = suggest(tagger, text, 3000, strategy=strategy if rows else None).fingerprints.tolist()
            rows = self.within(rows + [self.row[key] for key in picked], tokens)
            tagger, f1 = self.train(rows, seed)
            scores.append(f1)
        return scores


def show(name, runs):
    cells = (f"{mean:5.1f} ±{spread:3.1f}" for mean, spread in zip(np.mean(runs, 0), np.std(runs, 0)))
    print(f"{name:24}", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["es"], metavar="CORPUS", help=", ".join(CORPORA))
    parser.add_argument("--strategies", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    root, seeds = Path(os.environ["NERC_CORPORA"]), range(args.seeds)
    for name in args.corpora:
        training, development, test, lang, budget = CORPORA[name]
        simulation = Simulation(root / training, root / (development if args.strategies else test), lang)
        sizes = [budget * (step + 1) // ROUNDS for step in range(ROUNDS)]
        print(f"{name + ': F1 at tokens':24}", *(f"{size:10,}" for size in (*sizes, 2 * budget)))
        show("random", [simulation.random([*sizes, 2 * budget], seed) for seed in seeds])
        for title, strategy in (STRATEGIES if args.strategies else {"suggest": Strategy()}).items():
            show(title, [simulation.suggested(sizes, seed, strategy) for seed in seeds])


if __name__ == "__main__":
    main()
