import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc.cli.main import main
from nerc.corpus import Corpus
from nerc.evaluation.matching import hits
from nerc.review.selection import Strategy, best_first
from nerc.review.sentences import by_sentence
from nerc.review.suggest import suggest
from nerc.rules import Rules
from nerc.sample import sample_path


def texts(corpus):
    return corpus.documents["text"].to_pylist()


def entities(corpus):
    names = ("".join(name.split()) for name in corpus.span_texts(corpus.spans).to_pylist())
    return list(zip(names, corpus.spans["label"].to_pylist()))


TOKENS = st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0.01, 0.3, 0.8])), min_size=1, max_size=4)


@given(st.lists(TOKENS, min_size=1, max_size=8))
def test_each_choice_is_the_best_that_is_left(sentences):
    words, doubt = (np.array(column) for column in zip(*sum(sentences, [])))
    edges, totals, strategy = np.cumsum([0, *map(len, sentences)]), np.bincount(words, doubt, 5), Strategy()
    weights, left = (1 + totals) ** strategy.spread, set(range(len(sentences)))
    own = [np.minimum(np.bincount(*zip(*sentence), 5), 1) for sentence in sentences]
    for chosen in best_first(edges, words, doubt, totals, strategy):
        worth = {i: own[i] @ weights / (len(sentences[i]) + strategy.overhead) for i in left}
        assert worth[chosen] == pytest.approx(max(worth.values()))
        weights[own[chosen] > 0.05] *= strategy.repeat
        left.remove(chosen)
    assert not left


def test_cutting_into_sentences_keeps_words_and_entities(sample):
    sentences = by_sentence(sample)
    assert len(sentences) == len(sample.sentence_edges) - 1
    assert sentences.span_texts(sentences.tokens).equals(sample.span_texts(sample.tokens))
    assert entities(sentences) == entities(sample)


def test_choices_are_varied_and_never_repeat():
    text = [f"Mr. Zorvath arrived at {hour} again." for hour in "abcdefgh"] * 3 + [
        "Mr. Quillon left without it."
    ]
    copies = [f"{number} {sentence}" for number, sentence in enumerate(text)]
    chosen = texts(suggest(Rules.build("en"), Corpus.from_texts(text + copies), 100))
    assert sorted(chosen) == sorted(set(text)) and chosen.index(text[-1]) < 4


@pytest.mark.parametrize("learner", ["svm", "tree"])
def test_the_first_choices_are_where_the_model_errs(sample, model, learner):
    model = model if learner == "svm" else nerc.train(sample.take(range(20)), learner, lang="en")
    gold = by_sentence(sample.take(range(20, 40)))
    chosen = suggest(model, sample, 1000)
    assert sorted(texts(chosen)) == sorted(texts(gold))
    gold = gold.take([texts(gold).index(text) for text in texts(chosen)])
    missed = gold.spans["doc"].to_numpy()[~hits(gold.spans, chosen.spans)[0]]
    assert np.mean(missed < len(gold) / 2) > 0.6


def test_the_labels_of_the_input_play_no_part(sample, model):
    bare = sample.with_spans(sample.spans[:0])
    assert suggest(model, sample, 20).spans.equals(suggest(model, bare, 20).spans)


def test_a_shortlist_of_parts_finds_what_the_whole_does(sample, model, monkeypatch):
    whole = texts(suggest(model, sample, 3))
    monkeypatch.setattr("nerc.review.suggest.SHORTLIST", 1)
    assert texts(suggest(model, (sample.take(range(n, n + 4)) for n in range(0, 40, 4)), 3)) == whole


@pytest.mark.parametrize("name", ["next.doccano.jsonl", "next.json", "next", "next.jsonl", "next.conll"])
def test_each_tool_gets_sentences_with_the_entities_of_the_model(tmp_path, sample, model, name):
    model.save(tmp_path / "model")
    assert (
        main(["suggest", str(tmp_path / "model"), str(sample_path()), "-n", "9", "-o", str(tmp_path / name)])
        == 0
    )
    written, expected = nerc.read(tmp_path / name), suggest(model, sample, 9)
    assert len(written) == 9 and entities(expected)
    assert sorted(entities(written)) == sorted(entities(expected))


def test_rules_with_own_types_and_a_second_batch(tmp_path, sample, records):
    first, second = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    command = ["suggest", "rules", str(sample_path()), "-n", "30", "--types", "PERSON=PER,DATE"]
    assert (
        main([*command, "-o", str(first)]) == main([*command, "-o", str(second), "--skip", str(first)]) == 0
    )
    rows, sources = (
        records(first) + records(second),
        dict(zip(sample.documents["id"].to_pylist(), texts(sample))),
    )
    assert len({row["text"] for row in rows}) == 60
    assert {span["label"] for row in rows for span in row["spans"]} == {"PER", "DATE"}
    for row in rows:
        document, offset = row["id"].split("@")
        assert sources[document].startswith(row["text"], int(offset))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rules in.jsonl -o in.jsonl", "exists, and may hold your corrections"),
        ("rules empty.txt -o out.json", "no text in empty.txt"),
        ("rules in.jsonl -o out.json --skip in.jsonl", "nothing to suggest"),
        ("rules in.jsonl -o out.json --types PER", "no type 'PER'. Its types are: DATE"),
        ("rules in.jsonl -o out.json -n 0", "1 or more"),
        ("./absent in.jsonl -o out.json", "not a saved model"),
        ("./absent in.jsonl -o out.json --lang es", "go with rules"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample_path(), "in.jsonl")
    (tmp_path / "empty.txt").touch()
    assert main(["suggest", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert (
        len(list(tmp_path.iterdir())) == 2
        and (tmp_path / "in.jsonl").read_bytes() == sample_path().read_bytes()
    )
