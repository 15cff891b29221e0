"""The comparison's times: CPU seconds on one thread, with kernels compiled and files read beforehand."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from accuracy import LEARNERS, Table, f1
from corpora import read, splits
from peers import WITHOUT_TORCH, Crfsuite, Spacy, sentences_of, spans_of

import nerc
from nerc.arrays import coded, to_numpy

SENTENCE = "El presidente de Telefónica, Juan Villalonga, llegó ayer a São Paulo."


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median CPU time of a call, with that of any process it runs."""
    times = []
    for _ in range(repeats):
        before = time.process_time() + sum(os.times()[2:4])
        call()
        times.append(time.process_time() + sum(os.times()[2:4]) - before)
    return median(times)


def in_turns(calls: dict[str, Callable], repeats: int) -> dict[str, float]:
    """``seconds`` for each, taking turns so that a slow spell of the machine hits them all."""
    rounds = [[seconds(call) for call in calls.values()] for _ in range(repeats)]
    return dict(zip(calls, map(median, zip(*rounds))))


def raw_texts(words: list[list[str]]) -> list[str]:
    return [" ".join(map(" ".join, words[at : at + 10])) for at in range(0, len(words), 10)]


def warm_up() -> None:
    nerc.train(splits("conll2002-es")[1].take(range(300)), "ensemble").tag(SENTENCE)


def trained(corpus: nerc.Corpus, name: str, repeats: int = 3, **settings) -> tuple[nerc.Model, float]:
    models = []
    cost = seconds(lambda: models.append(nerc.train(corpus, name, lang="es", **settings)), repeats)
    return models[0], cost


def peers(folder: Path, options) -> dict[str, Table]:
    """Everybody trains on esp.train, and tags esp.testb and a larger text of another kind."""
    warm_up()
    lang, train, test = splits("conll2002-es")
    words, iob = sentences_of(train)
    inputs = {"news": sentences_of(test)[0], "Wikipedia": sentences_of(read("wikineural_es/test.conllu"))[0]}
    crfsuite, spacy = Crfsuite(folder), Spacy(folder, lang)
    spacy.prepare(train, read("conll2002/esp.testa"))
    rows = {
        "spaCy": {"training s": seconds(spacy.train)},
        "CRFsuite": {"training s": seconds(lambda: crfsuite.train(words, iob))},
    }
    for name, peer in (("spaCy", spacy), ("CRFsuite", crfsuite)):
        rows[name]["F1"] = f1(test, spans_of(test, peer.tag(inputs["news"])))
    nlp = spacy.load()
    taggers = {"spaCy": lambda texts: [doc.ents for doc in nlp.pipe(texts)], "CRFsuite": crfsuite.tag}
    ways = {name: (name, {}) for name in LEARNERS}
    ways["ensemble --vectors"] = ("ensemble", {"vectors": options.vectors})
    for way, (name, settings) in ways.items():
        model, cost = trained(train, name, 1 if settings else 3, **settings)
        rows[way], taggers[way] = {"training s": cost, "F1": f1(test, model.find(test))}, model.tag
        model.save(folder / way)

    for kind, sentences in inputs.items():
        texts = raw_texts(sentences)
        calls = {
            name: partial(tag, sentences if name == "CRFsuite" else texts) for name, tag in taggers.items()
        }
        times = in_turns({"spaCy": calls.pop("spaCy")}, 1) | in_turns(calls, 9)
        for name in taggers:
            rows[name][f"{kind} tokens/s"] = sum(map(len, sentences)) / times[name]
    return {"Speed on CoNLL-2002 Spanish": rows, "One sentence": latency(folder, spacy.path, nlp, taggers)}


def latency(folder: Path, pipeline: Path, nlp, taggers: dict[str, Callable]) -> Table:
    script = WITHOUT_TORCH + "import spacy; print(spacy.load(sys.argv[1])(input()).ents)"
    ways = {"spaCy": (["-c", script, pipeline], nlp)}
    ways |= {name: (["-m", "nerc.cli", "tag", folder / name], taggers[name]) for name in LEARNERS}
    run = partial(subprocess.run, input=SENTENCE.encode(), check=True, capture_output=True)
    cold = in_turns({name: partial(run, [sys.executable, *way[0]]) for name, way in ways.items()}, 11)
    warm = in_turns({name: partial(way[1], SENTENCE) for name, way in ways.items()}, 300)
    return {name: {"process s": cold[name], "warm ms": 1000 * warm[name]} for name in ways}


def scaling(_folder: Path, _options) -> dict[str, Table]:
    warm_up()
    spanish, clinical = splits("conll2002-es")[1], splits("meddocan")[1]
    four = pc.index_in(clinical.spans["label"], pa.array(clinical.labels)).to_numpy() % 4
    corpora = {
        "a tenth of esp.train": spanish.take(range(len(spanish) // 10)),
        "esp.train": spanish,
        "ten copies of esp.train": nerc.Corpus.concat([respelled(spanish, n) for n in range(10)]),
        "meddocan in 4 types": clinical.with_spans(
            clinical.spans.set_column(3, "label", pa.array(four).cast(pa.string()))
        ),
        "meddocan": clinical,
    }
    rows = {}
    for way, corpus in corpora.items():
        test = splits("meddocan" if "meddocan" in way else "conll2002-es")[2]
        texts = raw_texts(sentences_of(test)[0])
        rows[way] = {"tokens": len(corpus.tokens), "types": len(corpus.labels)}
        for name in ("svm", "mlp"):
            model, rows[way][f"{name} training s"] = trained(corpus, name, 1)
            rows[way][f"{name} tokens/s"] = len(test.tokens) / seconds(partial(model.tag, texts), 3)
    return {"Scaling": rows}


def respelled(corpus: nerc.Corpus, n: int) -> nerc.Corpus:
    """The corpus with its rarer words made new, as they would be in more text."""
    counts, words = np.bincount(corpus.word_ids), corpus.vocabulary.to_pylist()
    new = [word + "abcdefghij"[n] if count < 5 else word for word, count in zip(words, counts)]
    encoded = pa.array(new, pa.large_string()).dictionary_encode()
    return corpus.with_columns({"word": coded(to_numpy(encoded)[corpus.word_ids], encoded.dictionary)})
