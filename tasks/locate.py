"""Finding the model that a command names."""

import hashlib
import os
from pathlib import Path

from nerc.errors import UserError
from nerc.storage import MANIFEST


def locate_model(spec: str) -> tuple[Path, str]:
    """The folder of an exported model, NAME or NAME@alias, and a version to record beside its output.

    The version reads ``NAME@3`` for a registered model, and ``FOLDER@digest`` for an exported one.
    """
    folder = Path(spec).expanduser()
    if (folder / MANIFEST).is_file():
        # The manifest holds a checksum of every other file.
        digest = hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()[:12]
        return folder.resolve(), f"{folder.resolve().name}@{digest}"
    if os.sep in spec or spec.startswith("."):
        raise UserError(f"{spec} is not a saved model: there is no {folder / MANIFEST}.")

    from nerc.tasks.registry import resolve_model

    model = resolve_model(spec)
    return model.folder, f"{model.name}@{model.version}"
