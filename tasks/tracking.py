"""Reaching MLflow, and logging runs to it."""

import os
import re
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy.exc import OperationalError

from nerc.atomic import atomic
from nerc.errors import UserError
from nerc.tasks import workspace

# Where MLflow keeps absolute paths, which go stale when the workspace moves.
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def tracking_uri() -> str:
    """``MLFLOW_TRACKING_URI``, or else the workspace's database, which is made or mended if need be."""
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return os.environ["MLFLOW_TRACKING_URI"]
    database = workspace.home() / "mlflow.db"
    with workspace.lock("mlflow"):
        if not database.exists():
            _create(database)
        _follow_move(database)
    return _sqlite_uri(database)


def artifact_root() -> str:
    return (workspace.home() / "artifacts").as_uri()


@contextmanager
def connected() -> Iterator[MlflowClient]:
    """A client. In the block, a server that is down or a database that is full raises a UserError."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or str(workspace.location() / "mlflow.db")
    try:
        local = tracking_uri()
        yield MlflowClient(local, local)
    except (MlflowException, OperationalError, sqlite3.DatabaseError) as error:
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        place = re.sub(r"//[^/]*@", "//", uri)
        raise UserError(
            f"MLflow at {place} failed: {str(cause).strip().splitlines()[0].rstrip('.')}. "
            "Finished stages are kept, so put it right and run the same command again."
        ) from error


@contextmanager
def as_default(client: MlflowClient) -> Iterator[None]:
    """Point MLflow's module-level functions, which take no client, at this client's store."""
    before = os.environ.get("MLFLOW_TRACKING_URI") or None
    mlflow.set_tracking_uri(client.tracking_uri)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(before)  # type: ignore[arg-type]  # None means the default.


@dataclass(frozen=True)
class Run:
    """An MLflow run that is being logged."""

    client: MlflowClient
    id: str
    experiment_id: str

    def log(self, params: Mapping[str, Any] | None = None, metrics: Mapping[str, Any] | None = None) -> None:
        """Log parameters and metrics. A metric that is a list is logged a step at a time, from 1."""
        now = int(time.time() * 1000)
        points = [
            Metric(_key(name), float(value), now, step)
            for name, values in (metrics or {}).items()
            for step, value in (enumerate(values, 1) if isinstance(values, list) else [(0, values)])
        ]
        pairs = [Param(_key(name), str(value)[:6000]) for name, value in (params or {}).items()]
        self.client.log_batch(self.id, points, pairs)

    def describe(self, name: str, markdown: str) -> None:
        """Set what MLflow's UI shows at the top of the run's page."""
        self.client.update_run(self.id, name=name)
        self.client.set_tag(self.id, "mlflow.note.content", markdown[:5000])

    def log_text(self, text: str, name: str) -> None:
        self.client.log_text(self.id, text, name)

    def log_files(self, path: Path, under: str | None = None) -> None:
        """Log a file, or what a folder holds."""
        (self.client.log_artifacts if path.is_dir() else self.client.log_artifact)(self.id, str(path), under)


@contextmanager
def start_run(
    experiment: str,
    name: str,
    *,
    parent: Run | None = None,
    tags: Mapping[str, str] | None = None,
    started: float | None = None,
) -> Iterator[Run]:
    """A run in the named experiment, which ends as finished or failed with the block."""
    with connected() as client:
        experiment_id = parent.experiment_id if parent else _experiment_id(client, experiment)
        tags = {**(tags or {}), **({"mlflow.parentRunId": parent.id} if parent else {})}
        start = None if started is None else int(started * 1000)
        run_id = client.create_run(experiment_id, start, tags, name).info.run_id
        with workspace.alive("mlflow", run_id):
            try:
                yield Run(client, run_id, experiment_id)
            except BaseException:
                with suppress(MlflowException):
                    client.set_terminated(run_id, "FAILED")
                raise
            client.set_terminated(run_id)


def check_reachable() -> None:
    """Fail now rather than after training, and close the runs of processes that were killed."""
    with connected() as client:
        client.search_experiments(max_results=1)
        for run_id in workspace.abandoned("mlflow"):
            with suppress(MlflowException):  # It was deleted, or belongs to another store.
                client.set_terminated(run_id, "KILLED")


def latest_experiment() -> str | None:
    """The id of the experiment that has the latest run."""
    with connected() as client:
        ids = [experiment.experiment_id for experiment in client.search_experiments()]
        runs = client.search_runs(ids, max_results=1) if ids else []
    return runs[0].info.experiment_id if runs else None


def _experiment_id(client: MlflowClient, name: str) -> str:
    with workspace.lock("mlflow"):
        found = client.get_experiment_by_name(name)
        if found is None:
            # A server chooses where artifacts go; a database would put them in the current folder.
            direct = client.tracking_uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client.create_experiment(name, artifact_root() if direct else None, tags)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)


def _key(name: str) -> str:
    """A name that MLflow accepts. Entity types can hold anything, and one bad key loses a whole batch."""
    parts = [re.sub(r"[^\w\-. ]|^\.*$|^\.", "_", part) for part in name.split("/")]
    safe = "/".join(parts)[:240]
    return name if safe == name else f"{safe}_{zlib.crc32(name.encode()):08x}"


def _sqlite_uri(database: Path) -> str:
    return "sqlite:///" + str(database).replace("%", "%25").replace("?", "%3F")


def _create(database: Path) -> None:
    """Migrate a draft, so that a kill half-way leaves no database that MLflow would refuse."""
    with atomic(database) as draft:
        SqlAlchemyStore(_sqlite_uri(draft), artifact_root()).engine.dispose()


def _follow_move(database: Path) -> None:
    """Rewrite MLflow's paths if the workspace was moved or copied. The first experiment tells from where."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        old, new = connection.execute(query).fetchone()[0].removesuffix("/0"), artifact_root()
        if old != new and old.endswith("/artifacts"):
            for table, column in _LOCATIONS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )
