import re
import sys

import pytest

from nerc.corpus import Corpus, span_table

DRUGS, OTHERS = "zorvex blimac quatrol nexiva dolmar fenrix", "parsnip lantern gravel saddle pebble marble"


@pytest.fixture(scope="session")
def notes():
    """Makes notes whose drugs only an outside tagger can know: each name occurs once, in the same context."""

    def make(count=40, start=0):
        texts, spans = [], []
        for n in range(count):
            drug, other = (f"{words.split()[n % 6][:2]}{_letters(start + n)}" for words in (DRUGS, OTHERS))
            words = [f"q{drug}z", f"q{other}z"][:: 1 if n % 3 % 2 else -1]
            texts.append(f"we saw {words[0]} here and we saw {words[1]} here .")
            spans.append((n, at := texts[-1].index(f"q{drug}z"), at + len(drug) + 2, "DRUG"))
        return Corpus.from_texts(texts, span_table(*zip(*spans)))

    return make


def _letters(n):
    return "".join(chr(97 + int(digit)) for digit in f"{n:03}")


@pytest.fixture(scope="session")
def known_drugs():
    """The outside tagger's pattern. It knows the drugs by their second and third letters."""
    return re.compile(rf"q({'|'.join(drug[:2] for drug in DRUGS.split())})\w+")


@pytest.fixture
def module(tmp_path, monkeypatch, known_drugs):
    """The user's module ``mine`` in the working directory, not yet imported."""
    (tmp_path / "mine.py").write_text(
        f"import re\n"
        f"def drugs(text): return [(*m.span(), 'chem') for m in re.finditer({known_drugs.pattern!r}, text)]\n"
        f"def dicts(text): return [dict(zip(('start', 'end', 'label'), row)) for row in drugs(text)]\n"
        f"def beyond(text): return [(0, len(text) + 1, 'chem')]\n"
        f"def broken(text): return 1 / 0\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)
