"""The models that ``--models`` can name. Each is a function from the settings to an unfitted learner."""

import importlib
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from nerc.errors import UserError
from nerc.learners.protocols import Learner
from nerc.settings import Settings

DEFAULT_MODELS = ("rules", "tree", "mlp", "svm", "ensemble")
_FAMILIES = ("nerc.learners.phrases.catalog", "nerc.learners.sequence.catalog")


def declarations() -> dict[str, Callable[[Settings], Any]]:
    return {
        name: make for family in _FAMILIES for name, make in importlib.import_module(family).MODELS.items()
    }


def check_models(names: str | Iterable[str], settings: Settings) -> list[str]:
    """The names in a list or comma-separated string, once each, if all are known and their options valid."""
    listed = names.split(",") if isinstance(names, str) else names
    models = list(dict.fromkeys(name.strip() for name in listed if name.strip()))
    if not models:
        raise UserError(f"Name at least one model: {', '.join(declarations())}.")
    for name in (*models, *settings.options):
        make_learner(name, settings)
    return models


def make_learner(name: str, settings: Settings) -> Learner:
    """The unfitted learner of a model, with the user's options for it."""
    known = declarations()
    if name not in known:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, 1))
        raise UserError(f"Unknown model {name!r}.{hint} The models are: {', '.join(known)}.")
    try:
        return known[name](settings).set_params(**settings.options.get(name, {}))
    except (TypeError, ValueError) as error:
        raise UserError(f"In the options for {name}: {error}") from error
