from dataclasses import replace

import pytest

import nerc
from nerc import UserError
from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.features.frontend import Frontend
from nerc.learners.phrases.phrases import candidate_recall
from nerc.linguistics.coarse import CoarseTagger
from nerc.linguistics.lemmas import lemmas
from nerc.linguistics.linguist import Linguist
from nerc.linguistics.nouns import noun_phrases
from nerc.linguistics.pos import LearnedTagger, tagger_for
from nerc.linguistics.tagsets import REDUCED, recognise_tagset, reduce_tags
from nerc.papers.petasis import three_classes
from nerc.settings import Settings

TREEBANK = [
    "the DT",
    "dog NN",
    "can MD",
    "run VB",
    "",
    "a DT",
    "can NN",
    "fell VBD",
    "",
    "this DT",
    "run NN",
    "",
]


def annotated(corpus, lang="en", **settings):
    features = Frontend.build(corpus, Settings(lang=lang, **settings))(corpus)
    return Linguist.fit(features, lang, "best", 0).annotate(features)


@pytest.fixture
def treebank(tmp_path):
    (path := tmp_path / "tags.conll").write_text("\n".join(line and f"{line} O" for line in TREEBANK * 20))
    return path


@pytest.mark.parametrize(
    ("tagset", "tags", "reduced"),
    [
        ("Penn", "NNP JJR PRP , PRP$ MD TO WRB CC CD UH", "NAPFDVSRCMI"),
        ("Universal", "PROPN ADJ PRON PUNCT DET AUX ADP ADV SCONJ NUM INTJ", "NAPFDVSRCMI"),
        ("EAGLES", "NCMS000 AQ P0 Fpa DD VMI SP RG CS Z I DA DN", "NAPFDVSRCMITM"),
    ],
)
def test_each_tag_set_is_recognised_and_reduced(tagset, tags, reduced):
    column = strings(tags.split()).dictionary_encode()
    assert recognise_tagset(column) == tagset
    assert "".join(reduce_tags(column, tagset).to_pylist()) == reduced


def test_the_reduced_tags_and_four_types_make_the_papers_sixteen():
    assert sorted(REDUCED) == sorted("NAPFDVSRTCMI")


def test_a_tag_set_of_another_kind_is_not_forced_into_one():
    assert recognise_tagset(strings(["ART", "APPR", "KON", "NN"]).dictionary_encode()) is None


@pytest.mark.parametrize(
    ("lang", "text", "tags"),
    [
        ("en", "The famous Ann quickly visited 3 towns.", "DT JJ NNP RB VBD CD NNS ."),
        ("es", "La ministra llegó a Lima rápidamente.", "DA NC VMI SP NP RG Fp"),
        ("xx", "Ana vidi 3 urbojn.", "PROPN X NUM X PUNCT"),
    ],
)
def test_coarse_tags(lang, text, tags):
    assert CoarseTagger(lang).tag(Corpus.from_texts([text])).to_pylist() == tags.split()


def test_lemmas_fall_back_on_the_word_in_a_language_without_a_dictionary():
    assert lemmas(strings(["Cities", "went", "3rd"]), "en").to_pylist() == ["city", "go", "3rd"]
    assert lemmas(strings(["Cities"]), "xx").to_pylist() == ["cities"]


def test_a_treebank_tags_raw_text_by_context_and_articles_are_told_apart(treebank):
    corpus = Corpus.from_texts(["the dog can run", "this can fell"])
    tokens = annotated(corpus, pos_corpus=str(treebank)).corpus.tokens
    assert " ".join(tokens["tag"].to_pylist()) == "DT NN MD VB DT NN VBD"
    assert "".join(tokens["reduced_tag"].to_pylist()) == "TNVVDNV"


def test_the_corpus_column_teaches_a_tagger_and_is_never_read_again(treebank):
    corpus = nerc.read(treebank)
    features = Frontend.build(corpus, Settings(lang="en"))(corpus)
    linguist = Linguist.fit(features, "en", "best", 0)
    wrong = features.corpus.with_columns({"pos": strings(["UH"] * len(corpus.tokens)).dictionary_encode()})
    tags = linguist.annotate(replace(features, corpus=wrong)).corpus.tokens["tag"]
    assert tags.to_pylist() == corpus.tokens["pos"].to_pylist()


def test_a_treebank_without_tags_is_refused(tmp_path):
    (path := tmp_path / "bare.conll").write_text("Ann B-PER\nleft O\n")
    with pytest.raises(UserError, match="no column of part-of-speech tags"):
        tagger_for(str(path), 0)


def test_noun_phrases_overlap_and_nest_as_in_the_paper():
    text = "We saw George Black's garden with the Greek Society for the Protection of Forests."
    features = annotated(Corpus.from_texts([text]))
    phrases, corpus = noun_phrases(features), features.corpus
    spans = corpus.spans_at(phrases.first, phrases.stop, strings(["NP"] * len(phrases)))
    assert set(corpus.span_texts(spans).to_pylist()) >= {
        "George Black",
        "George Black's garden",
        "Greek Society for the Protection",
        "Greek Society for the Protection of Forests",
    }


def test_part_of_speech_accuracy_on_conll_2000(corpora):
    training, test = (nerc.read(corpora / "conll2000" / f"{name}.txt") for name in ("train", "test"))
    pairs = zip(LearnedTagger.fit(training).tag(test).to_pylist(), test.tokens["pos"].to_pylist())
    assert sum(ours == gold for ours, gold in pairs) / len(test.tokens) > 0.965


def test_candidate_recall_on_ieer(corpora):
    features = three_classes(annotated(nerc.read(corpora / "ieer")))
    assert candidate_recall(features.corpus, noun_phrases(features)) > 0.93
