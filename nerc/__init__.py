"""Train a named-entity tagger on your own data: ``read`` a corpus, ``train``, then ``tag``."""

import importlib
import os
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# In a checkout, cli/, flows/ and tasks/ stand beside this package instead of inside it.
_here = os.path.dirname(__file__)
if not os.path.isdir(os.path.join(_here, "flows")):
    __path__.append(os.path.dirname(_here))

if TYPE_CHECKING:
    from nerc.corpus import Corpus
    from nerc.errors import UserError
    from nerc.formats import read, write
    from nerc.models.model import Model, load
    from nerc.models.training import train

__all__ = ["Corpus", "Model", "UserError", "load", "read", "train", "write"]

_HOMES = {
    "Corpus": "corpus",
    "Model": "models.model",
    "UserError": "errors",
    "load": "models.model",
    "read": "formats",
    "train": "models.training",
    "write": "formats",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``nerc --help`` does not wait for Arrow and numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'nerc' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nerc.{_HOMES[name]}"), name)
