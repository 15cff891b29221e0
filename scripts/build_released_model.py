"""Store a model in today's format, and what it finds, for tests/models/test_released.py.

Run it once for each new FORMAT_VERSION. The model learns from the bundled sample, with a tenth of the
subwords to keep the file small.
"""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import nerc
from nerc.features.subwords import Subwords
from nerc.sample import sample_path
from nerc.storage import FORMAT_VERSION

TARGET = Path(__file__).parent.parent / "tests" / "models" / "released" / f"format-{FORMAT_VERSION}"


def main() -> None:
    whole, count = Subwords.bundled(), 8000
    words = np.flatnonzero(whole.titles < count)[:count]
    few = replace(
        whole,
        **{name: getattr(whole, name)[:count] for name in ("keys", "vectors", "clusters")},
        **{name: getattr(whole, name)[words] for name in ("lower_keys", "casing", "titles")},
    )
    corpus, small = nerc.read(sample_path()), {"mlp": {"width": 16, "hidden": 16}}
    texts = corpus.documents["text"].to_pylist()[-3:]
    with tempfile.TemporaryDirectory() as folder, patch.object(Subwords, "bundled", lambda: few):
        model = nerc.train(corpus.take(range(20)), "ensemble", options=small)
        model.save(Path(folder, "model"))
        expected = {"texts": texts, "spans": model.tag(texts).to_pylist()}
        Path(folder, "expected.json").write_text(json.dumps(expected))
        shutil.make_archive(str(TARGET), "xztar", folder)


if __name__ == "__main__":
    main()
