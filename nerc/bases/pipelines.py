"""spaCy pipelines and Hugging Face models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import run_edges, to_numpy
from nerc.bases.checksums import content_digest
from nerc.corpus import Corpus, span_table
from nerc.errors import UserError, import_extra
from nerc.storage import storable


def pieces(corpus: Corpus, size: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """The texts in pieces of about ``size`` characters, each with its document and offset.

    Pieces end where sentences do, unless one sentence is too long by itself.
    """
    doc, start, end = (to_numpy(corpus.tokens[name]) for name in ("doc", "start", "end"))
    opening = np.repeat(start[corpus.sentence_edges[:-1]], np.diff(corpus.sentence_edges))
    edges = run_edges(
        doc.astype(np.int64) << 32 | opening + (start - opening) // size * size - opening % size
    )
    texts = corpus.documents["text"].to_pylist()
    for row, low, high in zip(
        *(a.tolist() for a in (doc[edges[:-1]], start[edges[:-1]], end[edges[1:] - 1]))
    ):
        yield texts[row][low:high], (row, low)


@cache
def load_spacy(name: str) -> Any:
    """An installed pipeline, or one in a folder. A name in a stored model imports no other package."""
    spacy = import_extra("spacy", "spacy")
    if (Path(name) / "config.cfg").is_file():
        return spacy.load(Path(name))
    if name not in spacy.util.get_installed_models():
        raise UserError(
            f"This needs the spaCy pipeline {name}, which is neither installed nor a pipeline's folder. "
            f"For one of spaCy's own, run: python -m spacy download {Path(name).name}"
        )
    return spacy.load(name)


def spacy_digest(name: str) -> str:
    return content_digest([load_spacy(name).path])


@storable
@dataclass(frozen=True)
class SpacyBase:
    """The entities of a spaCy pipeline, which reads the raw text with its own tokeniser."""

    pipeline: str

    @property
    def spec(self) -> str:
        return f"spacy:{self.pipeline}"

    def require(self) -> None:
        nlp = load_spacy(self.pipeline)
        if not any(
            "doc.ents" in nlp.get_pipe_meta(name).assigns or getattr(component, "annotate_ents", False)
            for name, component in nlp.pipeline
        ):
            raise UserError(f"The spaCy pipeline {self.pipeline} has no component that finds entities.")

    def digest(self, corpus: Corpus) -> str:
        return spacy_digest(self.pipeline)

    def find(self, corpus: Corpus) -> pa.Table:
        found = [
            (row, offset + entity.start_char, offset + entity.end_char, entity.label_)
            for doc, (row, offset) in load_spacy(self.pipeline).pipe(
                pieces(corpus, 5000), as_tuples=True, batch_size=32
            )
            for entity in doc.ents
        ]
        return span_table(*zip(*found))


@cache
def _load_transformer(name: str) -> Any:
    transformers = import_extra("transformers", "encoder")
    import_extra("torch", "encoder")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if not any(kind.endswith("ForTokenClassification") for kind in config.architectures or ()):
            # Loading it would add an untrained output layer, whose tags are noise.
            raise ValueError("it was not trained for token classification")
        tagger = transformers.pipeline(
            "token-classification", name, aggregation_strategy="first", trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(
            f"This needs the Hugging Face model {name}, which could not be loaded: {reason}"
        ) from error
    tagger.tokenizer.model_max_length = min(tagger.tokenizer.model_max_length, 512)
    return tagger


@storable
@dataclass(frozen=True)
class TransformerBase:
    """The entities of a token-classification model on the Hugging Face hub, or in a folder."""

    model: str

    @property
    def spec(self) -> str:
        return f"hf:{self.model}"

    def require(self) -> None:
        _load_transformer(self.model)

    def digest(self, corpus: Corpus) -> str:
        if Path(self.model).is_dir():
            return content_digest([self.model])
        return str(getattr(_load_transformer(self.model).model.config, "_commit_hash", self.model))

    def find(self, corpus: Corpus) -> pa.Table:
        tagger = _load_transformer(self.model)
        found = [
            (row, offset + entity["start"], offset + entity["end"], entity["entity_group"])
            for text, (row, offset) in pieces(corpus, 1000)
            for entity in tagger(text, stride=32)
        ]
        return span_table(*zip(*found))
