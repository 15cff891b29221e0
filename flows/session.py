"""A Prefect API for a command to run its flow against."""

import os
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from nerc.errors import UserError
from nerc.flows.servers import HOST, claim_port, served_url, start_prefect
from nerc.tasks import workspace


@contextmanager
def prefect_session(meanwhile: Callable[[], object] | None = None) -> Iterator[None]:
    """Talk to ``PREFECT_API_URL``, else to ``nerc serve``, else to a server that lasts as long as the block.

    The last two share the workspace's database, so every run shows in the UI. Prefect reads its settings
    when it is imported, so import flows inside the block, or in ``meanwhile``, which runs while the server
    starts. Prefect's own log goes to the UI and not to the terminal.
    """
    with ExitStack() as stack:
        server, imported_already = None, "prefect" in sys.modules
        env = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
        env = {name: os.environ.get(name, value) for name, value in env.items()}
        if not os.environ.get("PREFECT_API_URL"):
            url = served_url("prefect")
            if url is None:
                env["PREFECT_API_AUTH_STRING"] = password = f"nerc:{secrets.token_hex(16)}"
                server = start_prefect(claim_port(), ui=False, password=password)
                stack.callback(server.stop)
                url = server.url
            env |= local_api(url)
        stack.enter_context(environment(env))

        if imported_already:
            stack.enter_context(_current_api())
        if meanwhile:
            meanwhile()
        if server:
            server.wait_until_up()
        _check_reachable()
        stack.callback(_deliver_records, wait=server is not None)
        yield


def local_api(url: str) -> dict[str, str]:
    """The environment of a client of the workspace's own server."""
    bypass = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST]))
    home = workspace.home()
    (home / "prefect").mkdir(exist_ok=True)
    return {
        "NERC_HOME": str(home),
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_HOME": str(home / "prefect"),
        "no_proxy": bypass,
    }


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the block."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _current_api() -> Iterator[None]:
    """Bring the settings that Prefect read at its import in line with the environment."""
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, Settings, temporary_settings

    api = Settings().api
    with temporary_settings({PREFECT_API_URL: api.url, PREFECT_API_AUTH_STRING: api.auth_string}):
        yield


def _check_reachable() -> None:
    import httpx
    from prefect.client.orchestration import get_client

    from nerc.flows.recovery import close_abandoned_runs

    try:
        with get_client(sync_client=True) as client:
            client.hello()
        close_abandoned_runs()
    except httpx.HTTPError as error:
        url = re.sub(r"//[^/]*@", "//", os.environ["PREFECT_API_URL"])
        raise UserError(
            f"Prefect at {url} failed: {str(error).splitlines()[0]}. Start that server, or unset "
            "PREFECT_API_URL to use the workspace's own."
        ) from error


def _deliver_records(wait: bool) -> None:
    """Task runs reach the database as events, which a server that stops too soon would lose."""
    import httpx
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from nerc.flows.recovery import count_task_runs

    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)
    deadline, before = time.monotonic() + 10, None
    with suppress(httpx.HTTPError):
        while wait and time.monotonic() < deadline:
            counts = count_task_runs()
            if counts == before and not counts.unfinished:
                return
            before = counts
            time.sleep(0.1)
