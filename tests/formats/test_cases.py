"""Small awkward files, each after a fault that was reported against another tool. They are model-written."""

import json
import re
from pathlib import Path

import pytest

import nerc
from nerc.evaluation import health
from nerc.evaluation.folds import units
from nerc.evaluation.scores import score
from nerc.formats import column_spans

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
ERRORS = {
    "latin1.conll": r"latin1.conll, line 1: .*not UTF-8.*--encoding",
    "ragged_columns.conll": r"ragged_columns.conll, line 3: 3 columns expected and 2 found",
    "hf_integer_tags.jsonl": r"ner_tags\) are integers.*--labels",
}
WARNINGS = {
    "labelstudio_skipped.json": r"2 records left out.*record 2.*record 3",
    "i_without_b.conll": r"2 repaired tags.*line 4 .*line 9",
    "brat_discontinuous.ann": r"1 discontinuous span left out.*T3",
    "span_off_token.jsonl": r"record d1\): span 15-21 'Brindl' ends inside the word 'Brindle'",
    "doccano_crlf.jsonl": r"record 1\).*cut words.*grapheme clusters \(CRLF as one\)",
}


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in ERRORS])
def test_a_case_reads_without_options(name, entities, warned):
    case, corpus = EXPECTED[name], nerc.read(CASES / name)
    if expected := case.get("entities") or case.get("with_option", {}).get("entities"):
        assert entities(corpus) == list(map(tuple, expected))
    counts = {
        "documents": len(corpus),
        "sentences": len(corpus.sentence_edges) - 1,
        "tokens": len(corpus.tokens),
    }
    assert all(case[key] == count for key, count in counts.items() if key in case)
    assert re.search(WARNINGS.get(name, r"\A\Z"), warned(corpus))


@pytest.mark.parametrize("name", ERRORS)
def test_a_case_is_refused_with_its_cause(name):
    with pytest.raises(nerc.UserError, match=ERRORS[name]):
        nerc.read(CASES / name)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "with_option" in EXPECTED[name]])
def test_a_case_reads_cleanly_with_its_option(name, entities, warned):
    options = dict(EXPECTED[name]["with_option"])
    expected = options.pop("entities")
    corpus = nerc.read(CASES / name, **options)
    assert entities(corpus) == list(map(tuple, expected)) and not warned(corpus)


def test_a_split_prediction_counts_once():
    corpus = nerc.read(CASES / "score_split_prediction.conll")
    total = score(column_spans(corpus, -2), column_spans(corpus, -1)).total
    assert (total.tp, total.fp, total.fn) == (1, 2, 1)


def test_a_type_only_in_the_test_set_is_named_and_missed():
    train, test = (nerc.read(CASES / f"type_only_in_test.{part}.conll") for part in ("train", "test"))
    assert any("SHIP has no training examples" in line for line in health.warnings(train, test))
    assert score(test.spans, test.spans.slice(0, 1)).total.recall == 0.5


def test_duplicates_share_a_fold():
    unit = units(nerc.read(CASES / "duplicate_leak.jsonl"))
    assert unit[0] == unit[2] and unit[1] == unit[4] and len(set(unit)) == 4


def test_training_says_how_many_nested_spans_it_leaves_out():
    assert any("1 nested" in line for line in health.warnings(nerc.read(CASES / "nested_spans.jsonl")))


@pytest.mark.parametrize(
    "path, count",
    [
        ("conll2002/esp.testb", 3559),
        ("conll2002/ned.testb", 3941),
        ("crossner/ai", 3890),
        ("doccano_bsner", 444),
        ("finer_fi/wikipedia.test.csv", 5831),
        ("germeval2014", 2674),
        ("kaggle_ner_csv", 19341),
        ("meddocan/test", 5661),
        ("meddocan/train", 11333),
        ("ncbi_disease/brat_test", 960),
        ("ncbi_disease/test.tsv", 960),
        ("prodigy_fashion", 238),
        ("sec_filings", 1486),
        ("uner_da_ddt/da_ddt-ud-test.iob2", 447),
        ("wikigold", 3558),
        ("wikineural_es/val.conllu", 15367),
        ("wnut17/emerging.test.annotated", 1079),
    ],
)
def test_a_public_corpus_reads_without_options(corpora, path, count):
    assert len(nerc.read(corpora / path).spans) == count


def test_ieer_has_its_published_counts(corpora):
    corpus = nerc.read(corpora / "ieer")
    types = health.type_counts(corpus)
    assert (len(corpus), types["PERSON"], types["ORGANIZATION"]) == (94, 1522, 957)
