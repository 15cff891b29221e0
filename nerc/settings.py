"""What decides a trained model, apart from its corpus and the choice of learner."""

from dataclasses import dataclass, field
from typing import Any

from nerc.errors import UserError
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Settings:
    """Training settings, named as the flags of ``nerc train``.

    Attributes
    ----------
    lang : str or None
        A language code; recognised from the text when None.
    base : tuple of str
        The taggers whose output the learners read.
    gazetteer : tuple of str
        Paths of the user's lists for the rules.
    vectors, encoder, unlabelled, pos_corpus : str or None
        Optional resources: a path, or the name of a pipeline or pretrained model.
    seed : int
        The only source of randomness.
    options : dict
        Parameters by model name, such as ``{"svm": {"passes": 30}}``.
    """

    lang: str | None = None
    base: tuple[str, ...] = ("rules",)
    gazetteer: tuple[str, ...] = ()
    vectors: str | None = None
    encoder: str | None = None
    unlabelled: str | None = None
    pos_corpus: str | None = None
    seed: int = 0
    options: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("base", "gazetteer"):
            value = getattr(self, name) or ()
            object.__setattr__(
                self, name, tuple(map(str, value if isinstance(value, list | tuple) else [value]))
            )
        for name in ("vectors", "encoder", "unlabelled", "pos_corpus"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        if self.lang is not None:
            code = self.lang.lower().replace("_", "-").partition("-")[0]
            if not (code.isalpha() and 2 <= len(code) <= 3):
                raise UserError(f"The language must be a code such as en, es or nl, not {self.lang!r}.")
            object.__setattr__(self, "lang", code)
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**31:
            raise UserError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {self.seed!r}.")
