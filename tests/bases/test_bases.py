import sys

import pytest

import nerc
from nerc import UserError
from nerc.bases.pipelines import pieces
from nerc.bases.specs import parse
from nerc.corpus import Corpus, span_table
from nerc.evaluation.scores import score
from nerc.features.bases import Bases
from nerc.settings import Settings


def f1(model, corpus):
    return score(corpus.spans, model.find(corpus)).total.f1


def texts(corpus, spans):
    return corpus.span_texts(spans).to_pylist()


def write_columns(path, corpus, pattern, gold=True):
    """Each word, the outside tagger's tag (which misses the first note's drug), and the gold tag."""
    lines = []
    for n, text in enumerate(corpus.documents["text"].to_pylist()):
        for word in text.split():
            drug = pattern.match(word)
            lines.append(f"{word} {'B-chem' if drug and n else 'O'}" + f" {'B-DRUG' if drug else 'O'}" * gold)
        lines.append("")
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    "model", ["base", "svm", "mlp", "tree", "sklearn-svm", "petasis-tree", "petasis-mlp", "solorio-nee"]
)
def test_each_kind_of_learner_follows_a_base_whose_types_are_its_own(model, notes, module):
    tagger = nerc.train(notes(), model, lang="en", base="python:mine:drugs")
    assert f1(tagger, notes(20, 500)) > 0.9


def test_without_the_base_the_same_task_is_out_of_reach(notes):
    assert f1(nerc.train(notes(), "petasis-tree", lang="en", base="none"), notes(20, 500)) < 0.7


def test_a_loaded_model_imports_a_function_only_when_it_is_named_again(notes, module, tmp_path):
    nerc.train(notes(), "base", lang="en", base="python:mine:dicts").save("inner")
    nerc.train(notes(10, 100), "base", lang="en", base=["inner", "python:mine:dicts"]).save("outer")
    for folder in ("inner", "outer"):
        del sys.modules["mine"]
        with pytest.raises(UserError, match="name it again: --base python:mine:dicts"):
            nerc.load(folder).tag(["we saw qzoaz"])
        assert "mine" not in sys.modules
        assert f1(nerc.load(folder, base="python:mine:dicts"), notes(5, 500)) == 1


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("python:mine:beyond", r"not \(start, end, label\) within a text"),
        ("python:mine:broken", "failed on document 0: ZeroDivisionError"),
        ("python:mine:absent", "Could not import"),
        ("python:mine", "python:module:function"),
        ("column:0", "count columns from 1"),
        ("column:2", "not a column file"),
        ("file:absent.conll", "does not exist"),
        ("file:", "incomplete"),
        ("rulez", "Unknown base"),
        (["none", "rules"], "cannot be combined"),
    ],
)
def test_a_bad_base_gets_a_message(base, message, notes, module):
    with pytest.raises(UserError, match=message):
        nerc.train(notes(3), "rules", lang="en", base=base)


def test_a_column_in_training_may_be_another_column_or_a_file_in_tagging(notes, known_drugs, tmp_path):
    corpus = nerc.read(write_columns(tmp_path / "train.conll", notes(), known_drugs))
    nerc.train(corpus, "base", lang="en", base="column:-2").save(tmp_path / "model")
    fresh = notes(5, 500)
    path = write_columns(tmp_path / "new.conll", fresh, known_drugs, gold=False)
    with pytest.raises(UserError, match="reads another tagger's tags from column -2"):
        nerc.load(tmp_path / "model").find(fresh)
    for base, text in (("column:2", nerc.read(path)), (f"file:{path}", fresh)):
        spans = nerc.load(tmp_path / "model", base=base).find(text)
        assert texts(text, spans) == texts(fresh, fresh.spans)[1:]
        assert set(spans["label"].to_pylist()) == {"DRUG"}
    with pytest.raises(UserError, match="no use for python:a:b"):
        nerc.load(tmp_path / "model", base="python:a:b")


def test_the_gold_column_is_refused_as_a_base(notes, known_drugs, tmp_path):
    corpus = nerc.read(write_columns(tmp_path / "train.conll", notes(), known_drugs))
    with pytest.raises(UserError, match="gold entities themselves"):
        nerc.train(corpus, "rules", lang="en", base="column:3")


def test_a_file_is_matched_by_text_whatever_its_spacing_and_order(tmp_path):
    (path := tmp_path / "theirs.conll").write_text(
        "Año O\n, O\n😀 O\nLa B-X\nPaz I-X\n\nBo B-Y\n's O\n", "utf-8"
    )
    base, corpus = parse(f"file:{path}"), Corpus.from_texts(["Bo's", " Año,😀  La\nPaz"])
    assert texts(corpus, base.find(corpus)) == ["Bo", "La\nPaz"]
    with pytest.raises(UserError, match="lacks 'Other text'"):
        base.find(Corpus.from_texts(["Other text"]))
    before = Bases.digest(Settings(base=(base.spec,)), corpus)
    path.write_text(path.read_text("utf-8").replace("B-Y", "O"), "utf-8")
    assert Bases.digest(Settings(base=(base.spec,)), corpus) != before


def test_a_model_does_not_give_away_labels_that_it_has_learned_by_heart(notes, tmp_path):
    corpus = notes()
    starts = [
        text.rindex("q") if n * n % 7 < 2 else 7
        for n, text in enumerate(corpus.documents["text"].to_pylist())
    ]
    corpus = corpus.with_spans(span_table(range(40), starts, [s + 7 for s in starts], ["DRUG"] * 40))
    nerc.train(corpus, "svm", lang="en", base="none").save(tmp_path / "model")
    base = parse(str(tmp_path / "model"))
    by_heart, unbiased = (score(corpus.spans, f(corpus)).total.f1 for f in (base.find, base.find_unbiased))
    assert unbiased < by_heart - 0.1


def test_pieces_cover_every_token_and_keep_their_offsets():
    corpus = Corpus.from_texts(["One two. " * 30, "", "word " * 100])
    found = list(pieces(corpus, 50))
    whole = corpus.documents["text"].to_pylist()
    assert all(whole[doc][at : at + len(text)] == text and len(text) < 110 for text, (doc, at) in found)
    assert " ".join(text for text, _ in found).split() == " ".join(whole).split()


def test_the_lists_serve_beside_any_base_and_a_gazetteer_is_never_ignored(notes, module, tmp_path):
    (tmp_path / "drug.txt").write_text("qzoaaaz\n")

    def tokens(**settings):
        return Bases.build(Settings(**settings), "en").annotate(notes(1)).tokens

    assert tokens(base="python:mine:drugs").column_names[5:] == ["gazetteer", "base_python"]
    assert tokens(base="none").column_names[5:] == []
    assert "DRUG" in tokens(base="none", gazetteer="drug.txt")["gazetteer"].to_pylist()
