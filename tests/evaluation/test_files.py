import json

import numpy as np
import pytest

from nerc.cli.main import main

GOLD = "Ana B-PER\nRuiz I-PER\nleft O\nLima B-LOC\n. O\n\nAcme B-ORG\ngrew O\n"


@pytest.fixture
def run(tmp_path, capsys):
    def score(*options, **files):
        paths = [tmp_path / name.replace("_", ".") for name in files]
        for path, content in zip(paths, files.values()):
            path.write_text(content)
        status = main(["score", *map(str, paths), *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in options else out

    return score


def jsonl(*documents):
    keys = ("start", "end", "label")
    return "".join(
        json.dumps({"text": text, "spans": [dict(zip(keys, span)) for span in spans]}) + "\n"
        for text, *spans in documents
    )


def counts(result):
    return result["tp"], result["fp"], result["fn"]


def test_the_sample_of_conlleval(corpora, run):
    result = run("--json", output_txt=(corpora / "conlleval_sample/output.txt").read_text())
    assert counts(result) == (371, 539 - 371, 459 - 371)
    for line in (corpora / "conlleval_sample/result.txt").read_text().splitlines()[2:]:
        label, *_, f1, _ = line.split()
        assert f"{100 * result['by_type'][label[:-1]]['f1']:.2f}" == f1


@pytest.mark.parametrize("prefixes", ["BI", "BIES"])
def test_random_and_illegal_tags_score_as_in_seqeval(run, prefixes):
    from seqeval.metrics import f1_score, precision_score

    rng = np.random.default_rng(0)
    names = ["O", "O", *(f"{prefix}-{label}" for prefix in prefixes for label in ("PER", "LOC"))]
    gold = rng.choice(names, (300, 6))
    guess = np.where(rng.random(gold.shape) < 0.3, rng.choice(names, gold.shape), gold)

    def columns(*layers):
        return "\n".join("".join(f"word {' '.join(tags)}\n" for tags in zip(*rows)) for rows in zip(*layers))

    expected = [measure(gold.tolist(), guess.tolist()) for measure in (precision_score, f1_score)]
    for files in (
        {"both_conll": columns(gold, guess)},
        {"a_conll": columns(gold), "b_conll": columns(guess)},
    ):
        result = run("--json", **files)
        assert [result["precision"], result["f1"]] == pytest.approx(expected)


@pytest.mark.parametrize("tags", [["O"] * 7, ["B-PER", "O", "O", "O", "O", "O", "O"]])
def test_an_appended_column_is_scored_and_never_the_gold_one_beside_it(run, tags):
    tags = iter(tags)
    appended = "".join(f"{line} {next(tags)}\n" if line else "\n" for line in GOLD.splitlines())
    assert run("--json", gold_conll=GOLD, tagged_conll=appended)["tp"] == 0


def test_files_may_differ_in_format_tokens_and_documents(run):
    predicted = jsonl(("Ana  Ruiz left Lima.\nAcme grew", (0, 9, "PER"), (15, 19, "ORG"), (21, 25, "ORG")))
    result = run("--json", gold_conll=GOLD, predicted_jsonl=predicted)
    assert counts(result) == (2, 1, 1)
    assert (result["exact"]["f1"], result["muc"]["f1"]) == pytest.approx((1, 5 / 6))


def test_a_byte_order_mark_on_one_side_is_no_difference(run):
    gold, predicted = jsonl(("\ufeffAna left", (1, 4, "PER"))), jsonl(("Ana left", (0, 3, "PER")))
    assert run("--json", a_jsonl=gold, b_jsonl=predicted)["f1"] == 1


def test_documents_may_come_in_another_order(run):
    documents = [("Ana left", (0, 3, "PER")), ("In Lima", (3, 7, "LOC"))]
    assert run("--json", a_jsonl=jsonl(*documents), b_jsonl=jsonl(*documents[::-1]))["f1"] == 1


def test_other_text_is_refused_with_both_places(run):
    message = run(gold_conll=GOLD, other_conll=GOLD.replace("Acme", "Apex"))
    assert "gold.conll, line 7 reads 'Acme grew'" in message
    assert "other.conll, line 7 reads 'Apex grew'" in message


def test_a_file_that_stops_early_is_refused(run):
    short = GOLD.partition("\n\n")[0]
    assert "the predicted file has ended" in run(gold_conll=GOLD, short_conll=short)
    assert "the gold data has ended" in run(short_conll=short, long_conll=GOLD)


def test_one_file_needs_two_tag_columns(run):
    assert "does not end in two columns of tags" in run(gold_conll=GOLD)


def test_the_table(run):
    lines = [
        " ".join(line.split()) for line in run(a_conll=GOLD, b_conll=GOLD.replace("B-ORG", "O")).splitlines()
    ]
    assert "all types 100.00 66.67 80.00 3 2 2" in lines
