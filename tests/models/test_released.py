import json
import tarfile
from pathlib import Path

import pytest

import nerc
from nerc.storage import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_of_each_format_version_tags_as_it_did(version, tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / f"format-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    found = nerc.load(tmp_path / "model").tag(expected["texts"]).to_pylist()
    assert found and found == [pytest.approx(span, abs=1e-3) for span in expected["spans"]]
