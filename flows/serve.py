"""Keeping the two servers and the runner up, for ``nerc serve``."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from nerc.errors import UserError
from nerc.flows.servers import Server, claim_port, served_url, server_key, start_mlflow, start_prefect
from nerc.flows.session import prefect_session
from nerc.flows.tether import Tethered
from nerc.tasks import workspace

log = logging.getLogger(__name__)
CHECK_SECONDS = 1


class Services:
    """What ``serving`` started. The addresses are those of the UIs."""

    def __init__(self, servers: list[Server], mlflow_url: str, runner_env: Mapping[str, str]) -> None:
        self.servers, self.runner_env = servers, runner_env
        self.api_url = re.sub(r"//[^/]*@", "//", os.environ["PREFECT_API_URL"])
        self.prefect_url = self.api_url.rstrip("/").removesuffix("/api")
        self.mlflow_url = re.sub(r"//[^/]*@", "//", mlflow_url).rstrip("/")
        self.runner: Tethered | None = None

    def start_runner(self) -> None:
        """Start the runner, and wait until its deployments exist."""
        self.close_lost_runs()
        others = {*workspace.in_progress("runner")}
        command = [sys.executable, "-P", "-m", "nerc.flows.deployments"]
        env = {**os.environ, **self.runner_env, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO"}
        self.runner = Tethered(command, env, workspace.home() / "logs" / "runner.log")
        while others.issuperset(workspace.in_progress("runner")):
            if not self.runner.running:
                raise UserError(
                    f"The runner did not start: {self.runner.last_words()} (see {self.runner.log})"
                )
            time.sleep(0.1)

    def stop_runner(self) -> None:
        import httpx

        if self.runner:
            self.runner.stop()
            with suppress(httpx.HTTPError):
                self.close_lost_runs()

    def close_lost_runs(self) -> None:
        """Call it only while our runner is down."""
        from nerc.flows.recovery import close_abandoned_runs, close_unclaimed_runs

        close_abandoned_runs()
        # Someone else's server may have other runners, whose runs are none of our business.
        if any(server.name == "Prefect" for server in self.servers):
            close_unclaimed_runs()

    def watch(self) -> None:
        """Until interrupted: restart the runner if it dies, and close the runs of killed processes."""
        import httpx

        from nerc.flows.recovery import close_abandoned_runs

        while True:
            time.sleep(CHECK_SECONDS)
            for server in self.servers:
                if not server.running:
                    raise UserError(
                        f"The {server.name} server stopped: {server.last_words()} (see {server.log})"
                    )
            with suppress(httpx.HTTPError):  # A server elsewhere may be restarting.
                if self.runner and not self.runner.running:
                    log.warning("The runner stopped. Starting it again; see %s.", self.runner.log)
                    self.start_runner()
                close_abandoned_runs()


@contextmanager
def serving(prefect_port: int, mlflow_port: int, runner_env: Mapping[str, str] = {}) -> Iterator[Services]:
    """Run the runner, and each server that the environment does not name, for the length of the block."""
    own_prefect = not os.environ.get("PREFECT_API_URL")
    mlflow_url = os.environ.get("MLFLOW_TRACKING_URI", "")
    own_mlflow = not mlflow_url.startswith(("http://", "https://"))
    if url := served_url("prefect"):
        raise UserError(f"nerc serve is already running on this workspace, with Prefect at {url}.")
    # Users export the address that this command prints, and then start it again in the same shell.
    if os.environ.get("PREFECT_API_URL", "").rstrip("/") == f"http://127.0.0.1:{prefect_port}/api":
        with suppress(UserError):
            claim_port(prefect_port)
            own_prefect = bool(os.environ.pop("PREFECT_API_URL"))
    prefect_port = claim_port(prefect_port, "--prefect-port") if own_prefect else 0
    mlflow_port = claim_port(mlflow_port, "--mlflow-port") if own_mlflow else 0
    if prefect_port == mlflow_port != 0:
        raise UserError("--prefect-port and --mlflow-port must differ.")
    with ExitStack() as stack:
        servers = []
        if own_prefect:
            servers.append(start_prefect(prefect_port, ui=True))
            stack.callback(servers[-1].stop)
        if own_mlflow:
            servers.append(start_mlflow(mlflow_port))
            stack.callback(servers[-1].stop)
            mlflow_url = servers[-1].url
        if own_prefect:
            servers[0].wait_until_up()
            stack.enter_context(workspace.alive("prefect-server", server_key(servers[0])))
        stack.enter_context(prefect_session())
        services = Services(servers, mlflow_url, runner_env)
        # Last in, first out: a runner whose server has gone does not stop when asked.
        stack.callback(services.stop_runner)
        services.start_runner()
        if own_mlflow:
            servers[-1].wait_until_up()
            stack.enter_context(workspace.alive("mlflow-server", server_key(servers[-1])))
        yield services
