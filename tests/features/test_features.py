import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc import Corpus, UserError
from nerc.corpus import span_table
from nerc.features.features import Features
from nerc.features.frontend import Frontend
from nerc.features.vector_sources import learn_vectors, read_vectors
from nerc.features.words import word_table
from nerc.sample import sample_path
from nerc.settings import Settings


def features_of(texts):
    corpus = Corpus.from_texts(texts)
    return Frontend.build(corpus, Settings(lang="en"))(corpus)


@given(st.lists(st.text(min_size=1), min_size=1))
def test_affixes_are_counted_in_characters(words):
    for row in word_table(pa.array(words, pa.large_string())).to_pylist():
        assert (row["prefix3"], row["suffix4"]) == (row["lower"][:3], row["lower"][-4:])


def test_shapes():
    table = word_table(pa.array(["Ángel", "B-52", "iPhone"], pa.large_string()))
    assert table["shape"].to_pylist() == ["Xx", "X-d", "xXx"]
    assert table["long_shape"].to_pylist() == ["Xxxxx", "X-dd", "xXxxxx"]


def test_a_name_sees_its_other_mentions_in_its_own_document_alone():
    tokens = features_of(["The president Velmar spoke. Then Velmar left.", "Velmar came."]).corpus.tokens
    mentions = [token for token in tokens.to_pylist() if token["word"] == "Velmar"]
    assert [token["context_first_before"] for token in mentions] == ["", "president", ""]
    assert [token["context_next_after"] for token in mentions] == ["left", "", ""]


def test_subwords_put_like_words_near_each_other():
    features = features_of(["Paris Berlin Monday Friday"])
    unit = features.vectors / np.linalg.norm(features.vectors, axis=1, keepdims=True)
    assert (unit @ unit.T - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]


def test_stored_features_open_in_pandas_and_load_unchanged(tmp_path):
    features = features_of(["Ana visited New York."])
    features.save(tmp_path)
    table = pd.read_parquet(tmp_path / "tokens.parquet").merge(pd.read_parquet(tmp_path / "words.parquet"))
    assert table.set_index("word").loc["York", ["shape", "base_rules"]].tolist() == ["Xx", "E-LOCATION"]
    loaded = Features.load(tmp_path)
    assert loaded.words.to_pylist() == features.words.to_pylist()
    assert np.array_equal(loaded.vectors, features.vectors)


@pytest.mark.parametrize(
    "name, header, end", [("a.vec", "3 2\n", " \n"), ("a.txt", "\ufeff", "\r\n"), ("a.vec.gz", "", "\n")]
)
def test_vector_files_as_they_come(tmp_path, name, header, end):
    content = (header + "".join(line + end for line in ["cat 1 0", "dog 1 0.1", "Paris -1 1"])).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    words = word_table(pa.array(["cat", "CAT", "Paris", "unknown"], pa.large_string()))
    cat, shouted, paris, unknown = read_vectors(str(tmp_path / name)).describe(words)[1].tolist()
    assert cat == shouted != paris
    assert unknown == [0, 0]


@pytest.mark.parametrize(
    "content, message",
    [(b"cat 1 0\ndog 1\n", "line 2"), (b"2 2\ncat \xff\xfe\x80", "binary"), (b"a 1 nan\nb 1 2\n", "finite")],
)
def test_a_bad_vector_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.vec").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_vectors(str(tmp_path / "a.vec"))


def test_vectors_tell_words_apart_that_nothing_else_can(tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("bcdfghjklm"), (400, 8))]
    vectors = random.normal(0, 0.3, (400, 6)) + np.arange(400)[:, None] % 2 * 2 - 1
    (tmp_path / "a.vec").write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, vectors)))
    texts = [f"take {word} now" for word in words]
    corpus = Corpus.from_texts(
        texts[:300], span_table(range(0, 300, 2), [5] * 150, [13] * 150, ["DRUG"] * 150)
    )
    nerc.train(corpus, model="ensemble", lang="en", vectors=tmp_path / "a.vec").save(tmp_path / "model")
    (tmp_path / "a.vec").unlink()
    assert nerc.load(tmp_path / "model").tag(texts[300:])["doc"].to_pylist() == list(range(0, 100, 2))


def test_learned_vectors_group_words_by_their_company():
    texts = [f"{('in', 'said')[n % 2]} w{n} {('city', 'today')[n % 2]}" for n in range(600)] * 3
    words = word_table(pa.array(["w0", "w2", "w1"], pa.large_string()))
    first, alike, other = learn_vectors(Corpus.from_texts(texts)).describe(words)[1].astype(float)
    assert first @ alike > 0 > first @ other
    assert learn_vectors(nerc.read(sample_path()).take([0])) is None
