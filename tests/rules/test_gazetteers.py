import json

import pytest

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.rules import Rules
from nerc.rules.gazetteers import read_gazetteers


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("drug.txt", "\ufeff# mine\r\naspirin\r\n\r\n  folic acid \r\n"),
        ("drug.csv", "aspirin\nFolic Acid\n"),
        ("terms.csv", "aspirin,DRUG\nfolic acid, DRUG\n,\n"),
        ("terms.csv", 'Label;Term\nDRUG;aspirin\nDRUG;"folic acid"\n'),
        ("terms.tsv", "DRUG\taspirin\nDRUG\tfolic acid\n"),
        ("terms.txt", "aspirin\tDRUG\nfolic acid\tDRUG\n"),
        (
            "patterns.jsonl",
            '{"label": "DRUG", "pattern": "aspirin"}\n'
            '{"label": "DRUG", "pattern": [{"LOWER": "folic"}, {"lower": "acid"}]}\n',
        ),
    ],
)
def test_each_kind_of_list_reads_alike(tmp_path, name, content):
    path = write(tmp_path, name, content)
    write(tmp_path, "README.txt", "not a list")
    assert read_gazetteers([path]) == read_gazetteers([tmp_path]) == {"DRUG": ["aspirin", "folic acid"]}


def test_patterns_are_spelled_out_and_the_rest_reported(tmp_path, caplog):
    patterns = [[{"lower": {"IN": ["a", "b"]}}, {"ORTH": "X", "OP": "?"}], [{"POS": "NOUN"}]]
    path = write(tmp_path, "p.jsonl", "\n".join(json.dumps({"label": "T", "pattern": p}) for p in patterns))
    assert [entry.strip() for entry in read_gazetteers([path])["T"]] == ["a X", "a", "b X", "b"]
    assert "left out 1 patterns (the first on line 2)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n", "no entries"),
        ("a.txt", "José".encode("latin-1"), "not UTF-8"),
        ("a.csv", "a,ORG\nAcme, Inc,ORG\n", "line 2: found 3 values"),
        ("a.csv", "a,ORG\nb\n", "line 2: found 1 values"),
        ("a.jsonl", '{"text": "x"}', "line 1: expected a pattern"),
    ],
)
def test_a_bad_list_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read_gazetteers([write(tmp_path, name, content)])


def test_a_missing_list_is_named(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        Rules.build("en", [tmp_path / "none.txt"])


def test_entries_become_entities_and_gazetteer_tags(tmp_path):
    write(tmp_path, "brand.txt", "Gap\nnaked & famous\nnaked\nIL-2\n")
    write(tmp_path, "loc.txt", "Zorblat\n")
    rules = Rules.build("en", [tmp_path])
    corpus = Corpus.from_texts(
        ["Naked & Famous left a gap for Big Gap Stores, IL-2 and the Bank of Zorblat. We sued Zorblat."]
    )
    spans = rules.find(corpus)
    entities = list(zip(corpus.span_texts(spans).to_pylist(), spans["label"].to_pylist()))
    assert [text for text, label in entities if label == "BRAND"] == ["Naked & Famous", "Gap", "IL-2"]
    assert entities[-2:] == [("Bank of Zorblat", "ORGANIZATION"), ("Zorblat", "LOCATION")]
    columns = rules.columns(corpus)
    assert columns["base_rules"].to_pylist()[:3] == ["B-BRAND", "I-BRAND", "E-BRAND"]
    assert columns["gazetteer"][1].as_py() == "BRAND"
