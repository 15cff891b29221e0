"""When each name is retrained, as the TOML file of ``nerc serve --config`` says."""

import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError

from nerc.errors import UserError
from nerc.tasks.request import check_name, clean_options

DEPLOYMENT = "retrain/default"
_KEYS = ("cron", "timezone", "corpus", "test", "workers", "dask")


class Schedule(NamedTuple):
    """``parameters`` are those of the retrain flow."""

    cron: str
    timezone: str
    parameters: dict[str, Any]


def read_schedules(path: Path) -> dict[str, Schedule]:
    """A schedule for each ``[retrain.NAME]`` table. Paths start from the file's own folder."""
    try:
        config = tomllib.loads(path.read_text("utf-8-sig"))
        tables = config.pop("retrain", {})
        if config or not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
            raise UserError("It takes only tables such as [retrain.NAME], each with a cron line.")
        return {name: _schedule(name, table, path.absolute().parent) for name, table in tables.items()}
    except FileNotFoundError:
        raise UserError(f"There is no config file {path}.") from None
    except ValueError as error:
        raise UserError(f"In {path}: {error}") from error


def _schedule(name: str, table: dict[str, Any], origin: Path) -> Schedule:
    check_name(name)
    for key in table.keys() - _KEYS:
        if isinstance(table[key], dict):
            raise UserError(f'A name with dots needs quotes, as in [retrain."{name}.{key}"].')
        raise UserError(f"Unknown key {key!r} for {name}. The keys are: {', '.join(_KEYS)}.")
    cron, timezone = table.pop("cron", None), table.pop("timezone", "UTC")
    if not (isinstance(timezone, str) and timezone in available_timezones()):
        raise UserError(f"{name} needs a timezone such as Europe/Madrid or UTC, not {timezone!r}.")
    if not _is_cron(cron):
        raise UserError(f'{name} needs a cron line of five fields, such as "0 3 * * *", not {cron!r}.')
    return Schedule(" ".join(cron.split()), timezone, {"name": name, **clean_options(table, origin)})


def _is_cron(line: object) -> bool:
    try:
        # Libraries disagree on whether a sixth field, for seconds, comes first or last.
        return isinstance(line, str) and len(line.split()) == 5 and any(CronSim(line, datetime.now()))
    except CronSimError:
        return False


def replace_schedules(schedules: dict[str, Schedule]) -> None:
    """Make these the deployment's only schedules. One that has not changed is left alone, paused or not."""
    from prefect.client.orchestration import get_client

    missing = dict(schedules)
    with get_client(sync_client=True) as client:
        deployment = client.read_deployment_by_name(DEPLOYMENT)
        for stored in deployment.schedules:
            cron, timezone = (getattr(stored.schedule, key, None) for key in ("cron", "timezone"))
            if stored.slug and missing.get(stored.slug) == (cron, timezone, stored.parameters):
                del missing[stored.slug]
            else:
                client.delete_deployment_schedule(deployment.id, stored.id)
        added = [
            {"slug": name, "parameters": s.parameters, "schedule": {"cron": s.cron, "timezone": s.timezone}}
            for name, s in missing.items()
        ]
        client.request("POST", "/deployments/{id}/schedules", path_params={"id": deployment.id}, json=added)


def describe_schedules() -> dict[str, str]:
    """When each name is retrained, going by the server."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.schedules import CronSchedule

    with get_client(sync_client=True) as client:
        stored = client.read_deployment_by_name(DEPLOYMENT).schedules
    return {
        s.slug: f"{s.schedule.cron} ({s.schedule.timezone}){'' if s.active else ', paused'}"
        for s in sorted(stored, key=lambda s: s.slug or "")
        if s.slug and isinstance(s.schedule, CronSchedule)
    }
