import csv
import json
import random
import runpy
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import nerc
from nerc.cli.main import main
from nerc.corpus import Corpus, span_table
from nerc.review.audit import audit
from nerc.review.findings import writer_for

NAMES = {
    "PER": ["Ana Ruiz", "Tom Hale", "Mia Chen", "Omar Diaz", "Lena Berg"],
    "LOC": ["Paris", "Lima", "Oslo", "Kenya", "Quorn"],
    "ORG": ["Acme Corp", "Initech", "Globex Bank", "Hooli"],
}
PATTERNS = ["PER flew to LOC on day N .", "ORG hired PER for N weeks .", "In LOC , N people work for ORG ."]
# A sentence with one slip, at the starred word, and what the audit should say of it.
SLIPS = {
    "Mia/B-PER Chen/I-PER flew to *Lima/B-ORG on day 1 .": ("type", "Lima", "ORG", "LOC", "Lima"),
    "*Initech hired Tom/B-PER Hale/I-PER for 2 weeks .": ("missed", "Initech", None, "ORG", "Initech"),
    "In Oslo/B-LOC , 3 *people/B-PER work for Hooli/B-ORG .": ("spurious", "people", "PER", None, None),
    "Hooli/B-ORG hired *Ana/B-PER Ruiz for 4 weeks .": ("boundary", "Ana", "PER", "PER", "Ana Ruiz"),
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """The folder of an audit in all three formats, and the line of each slip."""
    folder, rng, lines, places = tmp_path_factory.mktemp("audit"), random.Random(0), [], []
    for number in range(400):
        for slot in rng.choice(PATTERNS).replace(" N ", f" {number + 10} ").split():
            name = rng.choice(NAMES[slot]).split() if slot in NAMES else ()
            lines += [f"{word} {'I' if i else 'B'}-{slot}" for i, word in enumerate(name)] or [f"{slot} O"]
        lines.append("")
        if number % 100 == 50:
            for token in list(SLIPS)[len(places)].split():
                lines.append(" ".join([*token.lstrip("*").split("/"), "O"][:2]))
                places += [len(lines)] * token.startswith("*")
            lines.append("")
    (folder / "train.conll").write_text("\n".join(lines))
    outputs = [flag for name in ("a.jsonl", "a.csv", "a.html") for flag in ("-o", str(folder / name))]
    assert main(["audit", str(folder / "train.conll"), *outputs, "--lang", "en"]) == 0
    return folder, places


def test_a_slip_of_each_kind_comes_first_with_its_place_and_its_cure(audited, records):
    folder, places = audited
    rows = records(folder / "a.jsonl")
    top = sorted(rows[:4], key=lambda row: row["line"])
    keys = ("kind", "text", "label", "suggested", "suggested_text")
    assert [tuple(row[key] for key in keys) for row in top] == list(SLIPS.values())
    assert [(row["source"], row["line"]) for row in top] == [(str(folder / "train.conll"), n) for n in places]
    texts = dict(
        zip(*nerc.read(folder / "train.conll").documents.select(["id", "text"]).to_pydict().values())
    )
    assert all(texts[row["id"]][row["start"] : row["end"]] == row["text"] in row["context"] for row in rows)
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)


def test_the_three_formats_hold_the_same_rows(audited, records, open_page):
    folder, _ = audited
    rows = records(folder / "a.jsonl")
    with open(folder / "a.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [
            {k: "" if v is None else str(v) for k, v in r.items()} for r in rows
        ]
    page = open_page(folder / "a.html")
    assert page.locator(".example b").all_text_contents() == [row["kind"] for row in rows]
    page.get_by_role("button", name="boundary").click()
    assert page.locator(".example:visible").first.locator("mark").all_inner_texts() == ["Ana", "Ana Ruiz"]


@pytest.mark.parametrize("text", ["=SUM(A1)", "+1", "-2+3", "@x", " \t=1", "a;=1", 'a;"=1"', "a\n=1"])
def test_no_cell_is_a_formula_whatever_the_separator(tmp_path, text):
    corpus = Corpus(pa.table({"id": [text], "text": [text]}))
    extent = {"start": 0, "end": len(text), "suggested_start": 0, "suggested_end": len(text)}
    finding = {"doc": 0, "kind": "type", "score": 0.5, "label": text, "suggested": text, **extent}
    writer_for(tmp_path / "a.csv")(corpus, pa.Table.from_pylist([finding]))
    for separator in ",;\t":
        with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
            cells = [cell.strip() for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_one_long_document_with_nested_spans_a_span_off_its_token_and_a_rare_type():
    text = "".join(f"Ana Ruiz left Lima-Peru on day {n:03}. " for n in range(60))
    rows = [
        (0, 36 * n + a, 36 * n + b, label)
        for n in range(60)
        for a, b, label in ((0, 8, "PER"), (14, 17, "LOC"))
    ]
    rows[40] = (*rows[40][:3], "RARE")
    rows.insert(1, (0, 0, 3, "FIRST"))
    first = audit(Corpus.from_texts([text], span_table(*zip(*rows))), lang="en").to_pylist()[0]
    assert (first["doc"], first["start"], first["label"], first["suggested"]) == (0, 720, "RARE", "PER")


def test_a_tiny_corpus_of_one_type():
    corpus = Corpus.from_texts(["Ana left.", "Eva came."], span_table([0, 1], [0, 0], [3, 3], ["PER"] * 2))
    assert "type" not in audit(corpus, lang="en")["kind"].to_pylist()


@pytest.mark.parametrize(
    ("spans", "flags", "message"),
    [
        (1, ["-o", "in.jsonl"], "is also an input"),
        (1, ["-o", "out.txt"], "ends in one of .jsonl, .csv, .html"),
        (1, ["-o", "out.csv", "--model", "tree"], "one of the models svm"),
        (1, ["-o", "out.csv", "--folds", "1"], "2 folds or more"),
        (1, ["-o", "out.csv", "--top", "0"], "1 or more"),
        (1, ["-o", "out.csv"], "needs more labelled sentences"),
        (0, ["-o", "out.csv"], "no entities"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(tmp_path, monkeypatch, capsys, spans, flags, message):
    monkeypatch.chdir(tmp_path)
    content = json.dumps({"text": "Ana left.", "spans": [{"start": 0, "end": 3, "label": "PER"}] * spans})
    Path("in.jsonl").write_text(content)
    assert main(["audit", "in.jsonl", *flags]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


@pytest.mark.system
def test_type_errors_planted_in_english_news_fill_the_top(corpora):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "audit.py")
    clean = benchmark["first_sentences"](corpora / "kaggle_ner_csv" / "ner_dataset.csv")
    corpus, planted = benchmark["plant"](clean, "type", np.random.default_rng(0))
    assert benchmark["measure"](*corpus.token_ranges(audit(corpus)), planted, len(corpus.tokens))[0] >= 0.7
