"""With a tiny encoder of random weights, so that nothing is downloaded."""

import shutil
import string

import numpy as np
import pytest

import nerc
from nerc import Corpus, UserError
from nerc.sample import sample_path

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from nerc.features import encoder as encoders  # noqa: E402
from nerc.features.transformer import Transformer  # noqa: E402

TEXT = "Ada Lovelace met Charles Babbage in London."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, letters = tmp_path_factory.mktemp("encoder"), string.ascii_letters + "."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    vocabulary = {piece: row for row, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(path)
    return str(path)


def states(transformer, texts):
    stretches = sorted(transformer.states(Corpus.from_texts(texts)), key=lambda stretch: stretch[0])
    assert [first for first, _ in stretches] == [0, *np.cumsum([len(rows) for _, rows in stretches])][:-1]
    return np.concatenate([rows for _, rows in stretches])


def test_a_words_state_is_the_mean_over_its_pieces_whatever_else_is_in_the_batch(folder):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt")
    pieces = transformers.AutoModel.from_pretrained(folder)(**inputs).last_hidden_state[0].detach().numpy()
    words = np.array(inputs.word_ids(), float)
    expected = np.stack([pieces[words == word].mean(axis=0) for word in range(8)])
    found = states(Transformer(folder, None, 2, "float32"), [TEXT, "", f"{TEXT} {TEXT}"])
    assert found[:8] == pytest.approx(expected, abs=1e-4)
    assert states(Transformer(folder, None, 2, "int8"), [TEXT]) == pytest.approx(expected, abs=0.02)


def test_a_long_document_is_windowed_and_never_cut(folder):
    found = states(Transformer(folder, None, 1), [" ".join([TEXT] * 100) + " " + "x" * 5000])
    assert found.shape == (801, 32) and np.isfinite(found).all()


def test_a_model_needs_its_encoder_and_a_student_does_not(folder, tmp_path, monkeypatch):
    copy, corpus = shutil.copytree(folder, tmp_path / "encoder"), nerc.read(sample_path())
    model = nerc.train(corpus, model="ensemble", encoder=f"{copy}:1")
    model.save(tmp_path / "model")
    assert nerc.load(tmp_path / "model").tag(TEXT).equals(model.tag(TEXT))
    assert "London" in model.tag(TEXT)["text"].to_pylist()
    (tmp_path / "text.txt").write_text(TEXT)
    student = nerc.train(corpus, encoder=copy, unlabelled=tmp_path / "text.txt")

    shutil.rmtree(copy)
    monkeypatch.setattr(encoders, "_loaded", [])
    assert "London" in student.tag(TEXT)["text"].to_pylist()
    with pytest.raises(UserError, match="Cannot load the encoder"):
        model.tag(TEXT)
