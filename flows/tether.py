"""Run a command that cannot outlive whoever started it, even one that is killed outright.

This file runs as a small process between the two. Its standard input is a pipe from the starter, which the
system closes when the starter dies. It then stops the command, with everything that the command started.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

GRACE_SECONDS = 8


class Tethered:
    """A running command, whose output is appended to ``log``."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], log: Path) -> None:
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as output:
            # A session of its own, so that Ctrl-C reaches the starter alone, which stops things in order.
            self.process = subprocess.Popen(
                [sys.executable, "-P", __file__, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=env,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        self.process.communicate()

    def last_words(self) -> str:
        return "".join(self.log.read_text(errors="replace").strip().splitlines()[-1:])


def _supervise(command: Sequence[str]) -> None:
    child = psutil.Popen(command, stdin=subprocess.DEVNULL)
    starter_gone = threading.Event()

    def watch() -> None:
        with open(0, "rb", buffering=0) as pipe:
            pipe.read()
        starter_gone.set()

    threading.Thread(target=watch, daemon=True).start()
    # Once the command has died, its children can no longer be found through it, so keep a list.
    family = {child}
    while child.poll() is None and not starter_gone.is_set():
        starter_gone.wait(0.5)
        with suppress(psutil.NoSuchProcess):
            family = {*filter(_is_alive, family), *child.children(recursive=True)}
    for stop in ("terminate", "kill"):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                getattr(process, stop)()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.02)
    child.poll()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


if __name__ == "__main__":
    _supervise(sys.argv[1:])
