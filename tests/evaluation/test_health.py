import json

import nerc
from nerc.cli.main import main
from nerc.evaluation import health

TRAIN = "Odo B-PER\nrows O\n\nSkarn B-LOC\nwon O\n\nSkarn B-ORG\nwon O\n\nPell B-per\n\nno O\none O\n"


def files(tmp_path):
    (tmp_path / "train.conll").write_text(TRAIN)
    (tmp_path / "test.conll").write_text("Odo B-PER\nrows O\n\nthe O\nSeawren B-SHIP\n")
    return str(tmp_path / "train.conll"), str(tmp_path / "test.conll")


def test_check_names_each_fault(tmp_path, capsys):
    train, test = files(tmp_path)
    assert main(["check", train, "--test", test]) == 0
    printed = capsys.readouterr().out
    for expected in (
        "tokens in column 1, tags in column 2 (IOB2)",
        "1 duplicate document, 1 of them with other labels",
        "line 7 repeats line 4",
        "4 types too rare to learn",
        "differ only in case or punctuation: PER and per",
        "'Skarn' (LOC 1, ORG 1)",
        "SHIP has no training examples",
        "50.0% of its text also occurs in training, including 1 of its 2 documents",
    ):
        assert expected in printed


def test_check_gives_its_counts_as_json(tmp_path, capsys):
    assert main(["check", files(tmp_path)[0], "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [facts[key] for key in ("documents", "tokens", "entities", "documents_without_entities")] == [
        5,
        9,
        4,
        1,
    ]
    assert facts["types"] == {"LOC": 1, "ORG": 1, "PER": 1, "per": 1}


def test_a_sound_corpus_gets_no_warning(tmp_path):
    (tmp_path / "a.conll").write_text("".join(f"Odo{n} B-PER\nrows O\n\n" for n in range(health.RARE)))
    assert health.warnings(nerc.read(tmp_path / "a.conll")) == []


def test_check_says_when_nothing_is_annotated(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("Odo rows home.\n")
    main(["check", str(tmp_path / "a.txt")])
    assert "No annotations were recognised" in capsys.readouterr().out
