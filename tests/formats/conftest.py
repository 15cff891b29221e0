import json

import pytest

import nerc


@pytest.fixture
def read(tmp_path):
    """Read a file with this content: text, bytes, or a list of JSONL records."""

    def read(content, name="corpus.txt", **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return nerc.read(tmp_path / name, **options)

    return read


@pytest.fixture(scope="session")
def entities():
    """Each span's text and type, sliced in Python."""

    def entities(corpus):
        texts = corpus.documents["text"].to_pylist()
        return [(texts[s["doc"]][s["start"] : s["end"]], s["label"]) for s in corpus.spans.to_pylist()]

    return entities


@pytest.fixture(scope="session")
def warned():
    return lambda corpus: "\n".join(nerc.formats.warnings(corpus))
