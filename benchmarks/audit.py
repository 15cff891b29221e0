"""How well nerc audit finds planted annotation errors, beside cleanlab given the same probabilities.

    NERC_CORPORA=... python benchmarks/audit.py [CORPUS...]

Each run plants 200 errors of one kind in the first 7,000 sentences. The corpus's own errors count against
both rankings, so the figures are lower bounds. Needs the package cleanlab.
"""

import argparse
import os
from itertools import product
from pathlib import Path

import numpy as np

import nerc
from nerc.arrays import ranges, strings, to_numpy
from nerc.corpus.spans import in_order
from nerc.corpus.tags import encode
from nerc.evaluation.matching import label_codes
from nerc.features.frontend import Frontend
from nerc.review.audit import out_of_fold_probabilities, rank_errors
from nerc.review.findings import KINDS
from nerc.settings import Settings

SENTENCES, PLANTED = 7000, 200
CORPORA = ("kaggle_ner_csv/ner_dataset.csv", "conll2002/esp.train")


def plant(corpus, kind, rng):
    """The corpus with errors in it, and the token range of each."""
    first, stop = corpus.token_ranges(corpus.spans)
    types = label_codes(corpus.spans, corpus.labels).copy()
    sentence = np.append(to_numpy(corpus.tokens["sentence"]), -1)
    free = np.append(encode(corpus, corpus.spans, corpus.labels) == 0, False)
    chosen = rng.permutation(len(first))[:PLANTED]
    low, high = first.copy(), stop.copy()
    if kind == "type":
        types[chosen] = (types[chosen] + rng.integers(1, len(corpus.labels), PLANTED)) % len(corpus.labels)
    elif kind == "missed":
        first, stop, types = (np.delete(values, chosen) for values in (first, stop, types))
    elif kind == "spurious":  # on words of four letters or more, as nobody marks a comma
        wordy = np.array([len(word) > 3 and word.isalpha() for word in corpus.vocabulary.to_pylist()])
        low = rng.choice(np.flatnonzero(free[:-1] & wordy[corpus.word_ids]), PLANTED, replace=False)
        high, chosen = low + 1, np.arange(PLANTED)
        first, stop, types = (
            np.append(first, low),
            np.append(stop, high),
            np.append(types, rng.choice(types, PLANTED)),
        )
    else:  # one edge moves by a token
        chosen = []
        for i in rng.permutation(len(first)):
            a, b = first[i], stop[i]
            moves = [(a + 1, b), (a, b - 1)] * int(b - a > 1)
            moves += [
                (min(a, t), max(b, t + 1)) for t in (a - 1, b) if free[t] and sentence[t] == sentence[a]
            ]
            if moves and len(chosen) < PLANTED:
                first[i], stop[i] = moves[rng.integers(len(moves))]
                free[first[i] : stop[i]] = False
                chosen.append(i)
        low, high = np.minimum(low, first), np.maximum(high, stop)
    spans = in_order(corpus.spans_at(first, stop, strings(corpus.labels).take(types)))
    return corpus.with_spans(spans), (low[chosen], high[chosen])


def measure(first, stop, planted, n_tokens):
    """Precision in the top 200 rows, and average precision. A second row on the same error is skipped."""
    owner = np.full(n_tokens, -1)
    owner[ranges(*planted)] = np.repeat(np.arange(PLANTED), planted[1] - planted[0])
    found, outcomes = set(), []
    for low, high in zip(first, stop):
        touched = set(owner[low:high].tolist()) - {-1}
        if not touched or touched - found:
            outcomes.append(bool(touched))
            found |= touched
    hits = np.array(outcomes)
    return hits[:PLANTED].sum() / PLANTED, (np.cumsum(hits) / np.arange(1, len(hits) + 1))[
        hits
    ].sum() / PLANTED


def cleanlab_rankings(corpus, probabilities):
    """Tokens from worst to best under each of cleanlab's scores, over BIOES tags and over merged types."""
    from cleanlab.token_classification.rank import get_label_quality_scores

    tags, edges = encode(corpus, corpus.spans, corpus.labels), corpus.sentence_edges[1:-1]
    merged = np.add.reduceat(probabilities, [0, *range(1, probabilities.shape[1], 4)], axis=1)
    for labels, chances in ((tags, probabilities), ((tags + 3) // 4, merged)):
        chances = chances.astype(float) / chances.sum(axis=1, keepdims=True, dtype=float)
        for method in ("self_confidence", "normalized_margin", "confidence_weighted_entropy"):
            sentences = [part.tolist() for part in np.split(labels, edges)]
            scores = get_label_quality_scores(sentences, np.split(chances, edges), token_score_method=method)[
                1
            ]
            yield np.argsort(np.concatenate([part.to_numpy() for part in scores]), kind="stable")[:20_000]


def one_row_per_entity(tokens, corpus):
    """A token ranking without each annotated entity's later tokens, which would only cost it precision."""
    first, stop = corpus.token_ranges(corpus.spans)
    owner = np.arange(len(corpus.tokens))
    owner[ranges(first, stop)] = np.repeat(first, stop - first)
    return tokens[np.sort(np.unique(owner[tokens], return_index=True)[1])]


def first_sentences(path):
    corpus = nerc.read(path)
    last = to_numpy(corpus.tokens["doc"])[corpus.sentence_edges[:-1][:SENTENCES][-1]]
    return corpus.take(np.arange(last + 1))


def trial(clean, frontend, kind, seed):
    """The two measures for nerc, and the best of each over cleanlab's variants."""
    corpus, planted = plant(clean, kind, np.random.default_rng(seed))
    features, size = frontend(corpus), len(corpus.tokens)
    probabilities = out_of_fold_probabilities(features, "svm", Settings(), 5)
    ours = measure(*corpus.token_ranges(rank_errors(features, probabilities)), planted, size)
    rankings = (one_row_per_entity(tokens, corpus) for tokens in cleanlab_rankings(corpus, probabilities))
    return (*ours, *np.max([measure(tokens, tokens + 1, planted, size) for tokens in rankings], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA, metavar="CORPUS")
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1], help="0 was used to choose the settings")
    args = parser.parse_args()
    print("corpus, kind, seed: planted in the top 200 and average precision, of nerc | of cleanlab")
    for name in args.corpora:
        clean = first_sentences(Path(os.environ["NERC_CORPORA"]) / name)
        frontend = Frontend.build(clean, Settings())
        for kind, seed in product(args.kinds, args.seeds):
            figures = "{:.1%} {:.3f} | {:.1%} {:.3f}".format(*trial(clean, frontend, kind, seed))
            print(f"{name}, {kind}, {seed}: {figures}", flush=True)


if __name__ == "__main__":
    main()
