"""A trained tagger: raw text in, spans out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from nerc import storage
from nerc.arrays import Array, to_arrow, to_numpy
from nerc.atomic import atomic
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.features.frontend import Frontend
from nerc.learners.protocols import Predictor
from nerc.models.calibration import Calibration
from nerc.settings import Settings


@storage.storable
@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A self-contained tagger, made by ``nerc.train`` or ``nerc.load``.

    Attributes
    ----------
    name : str
        The learner's name in ``--models``.
    labels : list of str
        The entity types of the training corpus.
    calibration : Calibration or None
        Corrects the predictor's scores.
    seen : ndarray of uint64
        Hashes of the training sentences, so that as another model's base it can tell which it has learned.
    """

    name: str
    labels: list[str]
    settings: Settings
    frontend: Frontend
    predictor: Predictor
    calibration: Calibration | None
    seen: Array

    def __repr__(self) -> str:
        return f"<Model {self.name} ({self.frontend.lang}): {', '.join(self.labels)}>"

    def find(self, corpus: Corpus) -> pa.Table:
        """The entities in a corpus, as a span table with ``score``."""
        spans = self.predictor.predict(self.frontend(corpus)).select(
            ["doc", "start", "end", "label", "score"]
        )
        return self.calibration(spans) if self.calibration else spans

    def tag(self, texts: str | Iterable[str] | Corpus, min_score: float = 0.0) -> pa.Table:
        """Find the entities in raw texts.

        Returns
        -------
        pyarrow.Table
            ``doc`` (the text's position), ``start`` and ``end`` (code points, end exclusive), ``label``,
            ``text``, and ``score``: the probability that span and type are both right.
        """
        corpus = texts if isinstance(texts, Corpus) else Corpus.from_texts(texts)
        spans = self.find(corpus)
        if min_score:
            spans = spans.filter(to_arrow(to_numpy(spans["score"]) >= min_score))
        return spans.add_column(4, "text", corpus.span_texts(spans).cast(pa.string()))

    def show(self, texts: str | Iterable[str] | Corpus) -> Corpus:
        """The texts with the entities found in them, which a notebook displays highlighted."""
        corpus = texts if isinstance(texts, Corpus) else Corpus.from_texts(texts)
        return corpus.with_spans(self.find(corpus))

    def save(self, folder: str | Path) -> None:
        """Write the model to a folder that is new, empty, or holds an earlier model."""
        check_destination(Path(folder))
        with atomic(Path(folder)) as draft:
            storage.save(self, draft)


def check_destination(folder: Path) -> None:
    """Refuse a place where saving a model would destroy something else."""
    if folder.exists() and not (folder.is_dir() and storage.holds_only_a_model(folder)):
        raise UserError(f"{folder} exists and holds more than a saved model. Name a new or empty folder.")


def load(folder: str | Path, base: str | Sequence[str] = ()) -> Model:
    """Read a model that ``Model.save`` or ``nerc train --export`` wrote. No code in the folder is run.

    ``base`` names again an outside base tagger that the model cannot use unasked, such as a Python function.
    """
    model = storage.load(Path(folder))
    if not isinstance(model, Model):
        raise UserError(f"{folder} holds a part of a model, not a whole one.")
    return replace(model, frontend=model.frontend.supplied(base)) if base else model
