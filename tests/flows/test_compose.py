"""docker-compose.yml without a Docker engine: its services' commands and environment, as local processes.

Only what Docker would supply is replaced: host names by loopback, ports by free ones, mounts by folders.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from nerc.flows.servers import claim_port

ROOT = Path(__file__).parents[2]
SECRETS = ("POSTGRES_PASSWORD", "PREFECT_PASSWORD", "MLFLOW_PASSWORD", "MLFLOW_SECRET_KEY")
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
pytestmark = [
    pytest.mark.compose,
    pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed"),
]


def compose_config(values):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "dask", "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **values}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def values():
    # Passwords hold what would break a URL.
    return {name: f"p@/{secrets.token_hex(8)}" for name in SECRETS} | {"NERC_DATA": "/srv/corpora"}


@pytest.fixture(scope="module")
def config(values):
    result = compose_config(values)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.replace("$$", "$"))


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(values, name):
    result = compose_config(values | {name: ""})
    assert result.returncode != 0 and name in result.stderr


def test_services_are_pinned_checked_and_published_on_loopback_only(config):
    dockerfile = (ROOT / "Dockerfile").read_text()
    base = re.search(r"^FROM (\S+)", dockerfile, re.MULTILINE)[1]
    user = re.findall(r"^USER (\S+)", dockerfile, re.MULTILINE)[-1]
    for service in config["services"].values():
        assert re.search(r":\d+\.\d+", base if "build" in service else service["image"])
        assert service.get("user", user if "build" in service else "root") != "root"
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        # Docker would make any other mount point root's, and the image's user could not write there.
        for volume in service.get("volumes", []) if "build" in service else []:
            assert volume["type"] == "bind" or f" {volume['target']}" in dockerfile


class Stack(ExitStack):
    def __init__(self, config, wait_for):
        super().__init__()
        self.config, self.wait_for, self.running = config, wait_for, {}
        # Not under tmp_path, which the postgres account could not enter.
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.root.chmod(0o755)
        self.ports = {port: str(claim_port()) for port in ("4200", "5000", "5432", "8786", "8787", "8788")}
        services = config["services"].values()
        self.mounts = {"/home/nerc", *(v["target"] for s in services for v in s.get("volumes", []))}
        for mount in self.mounts:
            Path(self.local(mount)).mkdir(parents=True)

    def local(self, text):
        text = re.sub(rf"0\.0\.0\.0|\b({'|'.join(self.config['services'])})(?=:\d)", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda found: self.ports[found[0]], text)
        return re.sub(rf"(?<![\w/])({'|'.join(self.mounts)})\b", rf"{self.root}\1", text)

    def process(self, name, command, **options):
        """A command inside a service, as ``docker compose exec`` would run it."""
        home = self.local("/home/nerc")
        env = {key: self.local(value) for key, value in self.config["services"][name]["environment"].items()}
        env |= {"HOME": home, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
        env |= {key: os.environ[key] for key in ("PYTHONPATH",) if key in os.environ}
        env.pop("NUMBA_CACHE_DIR", None)  # The kernels that the other tests compiled save a minute.
        return subprocess.Popen([*map(self.local, command)], env=env, cwd=home, text=True, **options)

    def run(self, name, line, stdin=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.process(name, shlex.split(line), **pipes)
        output, errors = process.communicate(stdin, timeout=600)
        assert process.returncode == 0, output + errors + self.logs()
        return output

    def start(self, name, command=None, **options):
        service = self.config["services"][name]
        for mounted in [] if command else service.get("configs", []):
            content = self.config["configs"][mounted["source"]]["content"]
            Path(self.local(mounted["target"])).write_text(self.local(content))
        with (self.root / f"{name}.log").open("a") as log:
            self.running[name] = self.process(
                name, command or service["command"], stdout=log, stderr=log, start_new_session=True, **options
            )
        self.callback(self.stop, self.running[name])

    def start_postgres(self):
        """What the official image's entry point does with the service's environment and scripts."""
        service, folder = self.config["services"]["postgres"], self.root / "var/lib/postgresql/data"
        env, account = service["environment"], {"user": service["user"]} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(folder, **account)
        (self.root / "password").write_text(env["POSTGRES_PASSWORD"])
        flags = ["-U", env["POSTGRES_USER"], "--pwfile", self.root / "password", env["POSTGRES_INITDB_ARGS"]]
        subprocess.run([POSTGRES, "-D", folder, "--no-sync", *flags], check=True, cwd=self.root, **account)
        server = [str(POSTGRES.with_name("postgres")), "-D", str(folder), "-h", "0.0.0.0", "-p", "5432"]
        self.start("postgres", [*server, "-k", str(folder)], **account)
        self.wait_until_healthy("postgres")
        for mounted in service["configs"]:
            psql = f"psql -v ON_ERROR_STOP=1 -h {folder} -p 5432 -U {env['POSTGRES_USER']} postgres"
            self.run("postgres", psql, self.config["configs"][mounted["source"]]["content"])

    def wait_until_healthy(self, *names):
        def healthy(name):
            assert self.running[name].poll() is None, self.logs()
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            check = self.config["services"][name]["healthcheck"]["test"][1:]
            return self.process(name, check, **quiet).wait() == 0

        for name in names:
            self.wait_for(lambda name=name: healthy(name), 300, pause=1)

    def stop(self, process):
        process.send_signal(signal.SIGINT if "postgres" in process.args[0] else signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def logs(self):
        return "".join(f"\n== {log.name}\n{log.read_text()[-3000:]}" for log in self.root.glob("*.log"))


def dask_answers(port, key, show_key):
    context = ssl.create_default_context(cafile=key)
    if show_key:
        context.load_cert_chain(key)
    with (
        suppress(ssl.SSLError, ConnectionResetError),
        context.wrap_socket(
            socket.create_connection(("127.0.0.1", port), 30), server_hostname="dask"
        ) as link,
    ):
        return bool(link.recv(1))
    return False


@pytest.mark.skipif(POSTGRES is None, reason="PostgreSQL is not installed")
def test_the_stack_trains_retrains_on_dask_and_promotes(config, values, write_labels, wait_for):
    with Stack(config, wait_for) as stack:
        data = Path(stack.local("/data"))
        write_labels(data / "labels" / "old.conll")
        (data / "schedules.toml").write_text('[retrain.news]\ncron = "0 3 29 2 *"\n')
        stack.start_postgres()
        for services in (("prefect", "mlflow", "dask-scheduler"), ("runner", "dask-worker")):
            for name in services:
                stack.start(name)
            stack.wait_until_healthy(*services)

        for url, password in (
            ("http://prefect:4200/api/deployments/name/retrain/default", values["PREFECT_PASSWORD"]),
            ("http://mlflow:5000/api/2.0/mlflow/registered-models/search", values["MLFLOW_PASSWORD"]),
        ):
            logins = (None, ("admin", "not the password"), ("admin", password))
            answers = [httpx.get(stack.local(url), auth=login).status_code for login in logins]
            assert answers == [401, 401, 200]
        with pytest.raises(AssertionError, match="password authentication failed"):
            stack.run("postgres", "env PGPASSWORD=wrong psql -h 127.0.0.1 -p 5432 -U nerc mlflow")
        port, key = stack.ports["8786"], stack.local("/keys/dask.pem")
        assert dask_answers(port, key, show_key=True) and not dask_answers(port, key, show_key=False)

        deploy = "prefect deployment run --watch --watch-interval 1 -p name=news"
        stack.run(
            "runner", f"{deploy} train/default -p corpus=/data/labels -p models=svm -p lang=en -p folds=2"
        )
        write_labels(data / "labels" / "new.conll", documents=200, seed=1)
        stack.run("runner", f"{deploy} retrain/default -p dask=tls://dask-scheduler:8786")

        versions = json.loads(stack.run("runner", "nerc models --json"))["versions"]
        assert [version["aliases"] for version in versions] == [[], ["champion"]]
        assert '"LOC"' in stack.run("runner", "nerc tag news", "They flew to Lima on day 4 .")
        assert "Retraining  news: 0 3 29 2 * (UTC)" in (stack.root / "runner.log").read_text()
        assert list(Path(stack.local("/artifacts")).rglob("decision.json"))
        assert not list(stack.root.rglob("*.db"))  # PostgreSQL has it all.
