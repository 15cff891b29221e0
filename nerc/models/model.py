"""A trained tagger: raw text in, spans out."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nerc import storage
from nerc.atomic import atomic
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.features.frontend import Frontend
from nerc.learners.protocols import Predictor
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
    """

    name: str
    labels: list[str]
    settings: Settings
    frontend: Frontend
    predictor: Predictor

    def __repr__(self) -> str:
        return f"<Model {self.name} ({self.frontend.lang}): {', '.join(self.labels)}>"

    def find(self, corpus: Corpus) -> pa.Table:
        """The entities in a corpus, as a span table with ``score``."""
        return self.predictor.predict(self.frontend(corpus))

    def tag(self, texts: str | Iterable[str] | Corpus) -> pa.Table:
        """Find the entities in raw texts.

        Returns
        -------
        pyarrow.Table
            ``doc`` (the text's position), ``start`` and ``end`` (code points, end exclusive), ``label``,
            ``text`` and ``score``.
        """
        corpus = (
            texts
            if isinstance(texts, Corpus)
            else Corpus.from_texts([texts] if isinstance(texts, str) else texts)
        )
        spans = self.find(corpus)
        return spans.add_column(4, "text", corpus.span_texts(spans).cast(pa.string()))

    def save(self, folder: str | Path) -> None:
        """Write the model to a folder that is new, empty, or holds an earlier model."""
        check_destination(Path(folder))
        with atomic(Path(folder)) as draft:
            storage.save(self, draft)


def check_destination(folder: Path) -> None:
    """Refuse a place where saving a model would destroy something else."""
    if folder.exists() and not (folder.is_dir() and storage.holds_only_a_model(folder)):
        raise UserError(f"{folder} exists and holds more than a saved model. Name a new or empty folder.")


def load(folder: str | Path) -> Model:
    """Read a model that ``Model.save`` or ``nerc train --export`` wrote. No code in the folder is run."""
    model = storage.load(Path(folder))
    if not isinstance(model, Model):
        raise UserError(f"{folder} holds a part of a model, not a whole one.")
    return model
