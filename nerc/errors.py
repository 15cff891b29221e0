"""The error that a user can put right."""

import importlib
from types import ModuleType


class UserError(ValueError):
    """Bad input or settings. The command prints the message alone and exits with status 2."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs the package {module}, from the '{extra}' extra. "
            f'In your clone of nerc, run: pip install ".[{extra}]"'
        ) from error
