"""Finding the model that a command names."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nerc.errors import UserError
from nerc.storage import MANIFEST
from nerc.tasks import workspace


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
    if not os.environ.get("MLFLOW_TRACKING_URI") and (found := _alias_in_workspace(spec)):
        return found

    from nerc.tasks.registry import resolve_model

    model = resolve_model(spec)
    return model.folder, f"{model.name}@{model.version}"


def _alias_in_workspace(spec: str) -> tuple[Path, str] | None:
    """Read MLflow's own table, because importing MLflow takes longer than tagging a book.

    Whatever is out of the ordinary, such as a moved workspace or an unknown name, is left to the registry.
    """
    home, (name, _, alias) = workspace.location(), spec.partition("@")
    query = (
        "SELECT version, storage_location FROM registered_model_aliases "
        "JOIN model_versions USING (name, version) WHERE name = ? AND alias = ?"
    )
    uri = f"{(home / 'mlflow.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
        for version, location in database.execute(query, (name, alias or "champion")):
            folder = Path(unquote(urlsplit(location).path), "artifacts", "model")
            if folder.is_relative_to(home / "artifacts") and (folder / MANIFEST).is_file():
                return folder, f"{name}@{version}"
    return None
