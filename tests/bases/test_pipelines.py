import shutil

import pytest

import nerc
from nerc import UserError
from nerc.bases.specs import parse
from nerc.corpus import Corpus
from nerc.evaluation.scores import score
from nerc.linguistics.pos import tagger_for


@pytest.mark.system
def test_a_spacy_pipeline_gives_entities_and_parts_of_speech(notes, known_drugs, tmp_path):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.to_disk(tmp_path / "blank")
    nlp.add_pipe("attribute_ruler").add([[{}]], {"TAG": "NN"})
    nlp.to_disk(tmp_path / "tags")
    pattern = [{"TEXT": {"REGEX": known_drugs.pattern}}]
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "chem", "pattern": pattern}])
    nlp.to_disk(tmp_path / "mine")
    spec, fresh = f"spacy:{tmp_path / 'mine'}", notes(10, 500)
    nerc.train(notes(), "solorio-nee", lang="en", base=spec, pos_corpus=spec).save(tmp_path / "model")
    assert score(fresh.spans, nerc.load(tmp_path / "model").find(fresh)).total.f1 == 1
    assert tagger_for(spec, 0).tag(Corpus.from_texts(["a b"])).to_pylist() == ["NN", "NN"]
    for name in ("blank", "tags"):
        with pytest.raises(UserError, match="no component that finds entities"):
            parse(f"spacy:{tmp_path / name}").require()
    with pytest.raises(UserError, match="neither installed nor"):
        parse("spacy:json").require()

    shutil.move(tmp_path / "mine", tmp_path / "moved")
    moved = nerc.load(tmp_path / "model", base=f"spacy:{tmp_path / 'moved'}")
    assert moved.frontend.bases.others[0].spec.endswith("moved")


@pytest.mark.system
def test_a_transformer_tags_texts_longer_than_its_window(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "we", "saw", ".", "zor", "##vex"]
    sizes = {"hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1, "intermediate_size": 4}
    config = transformers.BertConfig(vocab_size=10, id2label={0: "O", 1: "B-chem"}, **sizes)
    network = transformers.BertForTokenClassification(config)
    with torch.no_grad():
        for weights in network.parameters():
            weights.zero_()
        network.bert.embeddings.LayerNorm.weight[:] = 1
        network.bert.embeddings.word_embeddings.weight[vocabulary.index("zor"), 0] = 1
        network.classifier.weight[1, 0], network.classifier.bias[0] = 5, 1
    for folder, model in (("tagger", network), ("bare", network.bert)):
        model.save_pretrained(tmp_path / folder)
        words = {word: n for n, word in enumerate(vocabulary)}
        transformers.BertTokenizer(vocab=words).save_pretrained(tmp_path / folder)

    corpus = Corpus.from_texts(["We saw Zorvex.", "", "." * 900 + " we saw zorvex ." * 100])
    spans = parse(f"hf:{tmp_path / 'tagger'}").find(corpus)
    assert corpus.span_texts(spans).to_pylist() == ["Zorvex"] + ["zorvex"] * 100
    with pytest.raises(UserError, match="not trained for token classification"):
        parse(f"hf:{tmp_path / 'bare'}").require()
