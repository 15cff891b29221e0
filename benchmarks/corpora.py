"""The public corpora that the comparison reads, from the folder that NERC_CORPORA names."""

import os
from functools import cache
from pathlib import Path

import nerc

# Language, training split and test split.
SPLITS = {
    "conll2002-es": ("es", "conll2002/esp.train", "conll2002/esp.testb"),
    "conll2002-nl": ("nl", "conll2002/ned.train", "conll2002/ned.testb"),
    "wnut17": ("en", "wnut17/wnut17train.conll", "wnut17/emerging.test.annotated"),
    "crossner-ai": ("en", "crossner/ai/train.txt", "crossner/ai/test.txt"),
    "crossner-politics": ("en", "crossner/politics/train.txt", "crossner/politics/test.txt"),
    "ncbi_disease": ("en", "ncbi_disease/train.tsv", "ncbi_disease/test.tsv"),
    "meddocan": ("es", "meddocan/train", "meddocan/test"),
    "uner_da_ddt": ("da", "uner_da_ddt/da_ddt-ud-train.iob2", "uner_da_ddt/da_ddt-ud-test.iob2"),
}


@cache
def read(path: str) -> nerc.Corpus:
    return nerc.read(Path(os.environ["NERC_CORPORA"], path))


def splits(name: str) -> tuple[str, nerc.Corpus, nerc.Corpus]:
    lang, train, test = SPLITS[name]
    return lang, read(train), read(test)
