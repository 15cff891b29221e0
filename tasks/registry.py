"""Named models in MLflow's registry: their versions, and the aliases champion and challenger."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path

from nerc import __version__, storage
from nerc.errors import UserError
from nerc.tasks import store, workspace
from nerc.tasks.digests import digest
from nerc.tasks.tracking import Run, as_default, connected

CHAMPION, CHALLENGER = "champion", "challenger"
# MLflow copies the folder that it is given, under that folder's own name.
MODEL_FOLDER = "model"


@dataclass(frozen=True)
class ResolvedModel:
    """One version of a registered model. ``nerc.load`` reads ``folder``."""

    folder: Path
    name: str
    version: str
    run_id: str = ""
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Version:
    """A row of ``nerc models``. ``created`` is in seconds since 1970."""

    name: str
    version: int
    aliases: list[str]
    created: float
    run_id: str
    tags: dict[str, str]


def register(run: Run, name: str, folder: Path, tags: Mapping[str, str]) -> tuple[int, str]:
    """Log a saved model as the next version of a name. Returns the version and the alias that it got."""
    client = run.client
    with as_default(client):
        with mlflow.start_run(run.id), warnings.catch_warnings():
            # MLflow would try an input example out, which costs seconds and fails on a python: base.
            warnings.filterwarnings("ignore", ".*input example")
            logged = mlflow.pyfunc.log_model(
                name="model",
                python_model=str(Path(__file__).with_name("pyfunc.py")),
                artifacts={"model": str(folder)},
                pip_requirements=[f"mlflow=={mlflow.__version__}"],
                metadata={"nerc_version": __version__},
            )
        with workspace.lock(f"registry-{digest(name)}"):
            model = _find(client, name) or client.create_registered_model(name)
            version = client.create_model_version(
                name, logged.model_uri, run.id, dict(tags), model_id=logged.model_id
            ).version
            alias = CHALLENGER if CHAMPION in model.aliases else CHAMPION
            client.set_registered_model_alias(name, alias, str(version))
    return int(version), alias


def promote(name: str, version: str | int) -> tuple[int, int | None]:
    """Make a version, given by number or alias, the champion. Returns it and the champion before it."""
    with connected() as client, workspace.lock(f"registry-{digest(name)}"):
        chosen = _version(client, name, str(version))
        storage.load(_model_folder(client, chosen))  # A damaged version must not replace one that works.
        aliases = {key: int(number) for key, number in client.get_registered_model(name).aliases.items()}
        client.set_registered_model_alias(name, CHAMPION, str(chosen.version))
        if aliases.get(CHALLENGER) == int(chosen.version):
            client.delete_registered_model_alias(name, CHALLENGER)
    return int(chosen.version), aliases.get(CHAMPION)


def resolve_model(spec: str) -> ResolvedModel:
    """The version that NAME (its champion), NAME@alias or NAME@number stands for now."""
    name, _, which = spec.partition("@")
    if not has_store():
        raise UserError(
            f"There is no model {spec!r}: it is not a folder, and nothing has been registered in "
            f"{workspace.location()}. Run nerc train, or set NERC_HOME to the workspace that holds it."
        )
    with connected() as client:
        found = _version(client, name, which or CHAMPION)
        return ResolvedModel(
            _model_folder(client, found), name, str(found.version), str(found.run_id), found.tags
        )


def run_files(run_id: str, path: str) -> Path:
    """A local copy of a file or folder that a finished run logged."""
    with connected() as client:
        return _local(client, f"{client.get_run(run_id).info.artifact_uri}/{path}")


def versions(name: str | None = None) -> list[Version]:
    """Every version of a name, or of all names, by name and then from the oldest."""
    if name is None and not has_store():
        return []
    with connected() as client:
        models = _models(client) if name is None else [_model(client, name)]
        return [
            Version(
                model.name,
                int(found.version),
                sorted(alias for alias, number in model.aliases.items() if int(number) == int(found.version)),
                found.creation_timestamp / 1000,
                str(found.run_id),
                found.tags,
            )
            for model in models
            for found in _versions(client, model.name)
        ]


def names() -> list[str]:
    with connected() as client:
        return [model.name for model in _models(client)]


def has_store() -> bool:
    """Whether there is a registry to look in; looking would otherwise make an empty workspace."""
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or (workspace.location() / "mlflow.db").exists()


def _find(client: MlflowClient, name: str) -> RegisteredModel | None:
    try:
        return client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            return None
        raise


def _models(client: MlflowClient) -> list[RegisteredModel]:
    page = client.search_registered_models(max_results=1000)
    models = list(page)
    while page.token:
        page = client.search_registered_models(max_results=1000, page_token=page.token)
        models += page
    return models


def _model(client: MlflowClient, name: str) -> RegisteredModel:
    if model := _find(client, name):
        return model
    close = get_close_matches(name, [model.name for model in _models(client)], 1)
    hint = f"Did you mean {close[0]}?" if close else "nerc models lists those that are."
    raise UserError(f"No model is registered as {name!r}. {hint}")


def _versions(client: MlflowClient, name: str) -> list[ModelVersion]:
    quote = '"' if "'" in name else "'"
    found = client.search_model_versions(f"name = {quote}{name}{quote}")
    return sorted(found, key=lambda version: int(version.version))


def _version(client: MlflowClient, name: str, which: str) -> ModelVersion:
    aliases = _model(client, name).aliases
    known = {str(version.version): version for version in _versions(client, name)}
    number = str(aliases.get(which, which.removeprefix("v")))
    if number not in known:
        raise UserError(f"{name} has no version or alias {which!r}. It has: {', '.join([*aliases, *known])}.")
    return known[number]


def _model_folder(client: MlflowClient, version: ModelVersion) -> Path:
    uri = client.get_model_version_download_uri(version.name, version.version)
    return _local(client, f"{uri}/artifacts/{MODEL_FOLDER}")


def _local(client: MlflowClient, uri: str) -> Path:
    """Artifacts on this machine are read where they lie; others are downloaded once."""
    if uri.startswith(("file:", "/")):
        return Path(local_file_uri_to_path(uri))
    name = uri.rpartition("/")[2]

    def download(draft: Path) -> None:
        with tempfile.TemporaryDirectory(dir=draft) as scratch:
            copy = mlflow.artifacts.download_artifacts(
                uri, dst_path=scratch, tracking_uri=client.tracking_uri
            )
            Path(copy).rename(draft / name)

    return store.cached(store.stage("downloads", client.tracking_uri, uri), download) / name
