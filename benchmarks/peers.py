"""CRFsuite and spaCy as taggers of a nerc corpus, so that one scorer judges everybody."""

import subprocess
import sys
from pathlib import Path

import crfsuite_peer
import numpy as np
import pyarrow as pa
from seqeval.metrics.sequence_labeling import get_entities

from nerc import Corpus
from nerc.arrays import strings
from nerc.corpus import tags

# spaCy imports PyTorch when it is installed, which a plain install of spaCy does not wait for.
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; "


def sentences_of(corpus: Corpus) -> tuple[list[list[str]], list[list[str]]]:
    """Each sentence's words, and its IOB2 tags."""
    names = [{"S": "B", "E": "I"}.get(name[0], name[0]) + name[1:] for name in tags.tag_names(corpus.labels)]
    iob = np.array(names)[tags.encode(corpus, corpus.spans, corpus.labels)].tolist()
    words, edges = corpus.tokens["word"].to_pylist(), corpus.sentence_edges.tolist()
    return [words[a:b] for a, b in zip(edges, edges[1:])], [iob[a:b] for a, b in zip(edges, edges[1:])]


def spans_of(corpus: Corpus, iob: list[list[str]]) -> pa.Table:
    """The spans in each sentence's tags, as conlleval reads them."""
    found = [
        (label, start + first, start + last + 1)
        for start, sentence in zip(corpus.sentence_edges, iob)
        for label, first, last in get_entities(sentence)
    ]
    labels, first, stop = zip(*found)
    return corpus.spans_at(np.array(first), np.array(stop), strings(labels))


class Crfsuite:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "model.crf"

    def train(self, words: list[list[str]], iob: list[list[str]]) -> None:
        crfsuite_peer.train(words, iob, self.path)

    def tag(self, words: list[list[str]]) -> list[list[str]]:
        return crfsuite_peer.tag(words, self.path)


class Spacy:
    """``ner`` from scratch, by spaCy's own default config for efficiency, ten sentences to a document."""

    def __init__(self, folder: Path, lang: str) -> None:
        import spacy

        self.folder, self.lang, self.blank = folder, lang, spacy.blank(lang)
        self.path = folder / "model-best"

    def prepare(self, train: Corpus, development: Corpus) -> None:
        from spacy.tokens import DocBin

        for name, corpus in (("train", train), ("dev", development)):
            DocBin(docs=self._docs(*sentences_of(corpus))).to_disk(self.folder / f"{name}.spacy")
        self._run(f"init config config.cfg --lang {self.lang} --pipeline ner --optimize efficiency")

    def train(self) -> None:
        self._run("train config.cfg --output . --paths.train train.spacy --paths.dev dev.spacy")

    def load(self):
        import spacy

        return spacy.load(self.path)

    def tag(self, words: list[list[str]]) -> list[list[str]]:
        docs = self.load().pipe(self._docs(words, None))
        flat = iter(f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else "O" for doc in docs for t in doc)
        return [[next(flat) for _ in sentence] for sentence in words]

    def _docs(self, words: list[list[str]], iob: list[list[str]] | None):
        from spacy.tokens import Doc

        for at in range(0, len(words), 10):
            ents = iob and sum(iob[at : at + 10], [])
            yield Doc(self.blank.vocab, words=sum(words[at : at + 10], []), ents=ents)

    def _run(self, command: str) -> None:
        script = WITHOUT_TORCH + "from spacy.cli import setup_cli; setup_cli()"
        subprocess.run(
            [sys.executable, "-c", script, *command.split()], cwd=self.folder, check=True, capture_output=True
        )
