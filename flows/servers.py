"""Starting the workspace's Prefect and MLflow servers on loopback, and finding those that already run."""

import http.client
import os
import socket
import sys
import time
from contextlib import closing, suppress

from nerc.errors import UserError
from nerc.flows.tether import Tethered
from nerc.tasks import workspace

HOST = "127.0.0.1"
START_SECONDS = 180


class Server(Tethered):
    """A server process on a loopback port."""

    def __init__(self, name: str, port: int, health: str, arguments: list[str], env: dict[str, str]) -> None:
        log = workspace.home() / "logs" / f"{name.lower()}.log"
        super().__init__([sys.executable, "-P", "-m", *arguments], {**os.environ, **env}, log)
        self.name, self.port, self.health = name, port, health
        self.url = f"http://{HOST}:{port}"

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.running and time.monotonic() < deadline:
            with suppress(OSError), closing(http.client.HTTPConnection(HOST, self.port, timeout=5)) as link:
                link.request("GET", self.health)
                if link.getresponse().status == 200:
                    return
            time.sleep(0.05)
        raise UserError(f"The {self.name} server did not start: {self.last_words()} (see {self.log})")


def claim_port(port: int = 0, flag: str = "") -> int:
    """The port if it is free; for 0, any free one."""
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} is in use or not allowed. Choose another with {flag}.") from error


def start_prefect(port: int, *, ui: bool, password: str | None = None) -> Server:
    """The API over the workspace's database; with ``ui``, also the UI and the scheduler."""
    folder = workspace.home() / "prefect"
    folder.mkdir(exist_ok=True)
    env = {
        "NERC_HOME": str(folder.parent),
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{folder / 'prefect.db'}",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # prefect_server does it, under a lock.
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port}",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    if password:
        env["PREFECT_SERVER_API_AUTH_STRING"] = password
    arguments = ["nerc.flows.prefect_server", str(port), *(["ui"] if ui else [])]
    return Server("Prefect", port, "/api/health", arguments, env)


def start_mlflow(port: int) -> Server:
    """The UI over the store that runs log to directly."""
    from nerc.tasks.tracking import artifact_root, tracking_uri

    arguments = ["mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    # Experiments made through an artifact proxy could not be logged to without the server.
    arguments += ["--no-serve-artifacts", "--default-artifact-root", artifact_root()]
    arguments += ["--cors-allowed-origins", f"http://{HOST}:{port},http://localhost:{port}"]
    return Server("MLflow", port, "/health", arguments, {"MLFLOW_BACKEND_STORE_URI": tracking_uri()})


def served_url(name: str) -> str | None:
    """The address of the ``prefect`` or ``mlflow`` server, while ``nerc serve`` runs it on this workspace."""
    for key in workspace.in_progress(f"{name}-server"):
        machine, _, port = key.rpartition("@")
        if machine == socket.gethostname():
            return f"http://{HOST}:{port}"
    return None


def server_key(server: Server) -> str:
    """What ``workspace.alive`` records for ``served_url``."""
    return f"{socket.gethostname()}@{server.port}"
