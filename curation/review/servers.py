"""Starting and stopping the servers that review needs, on loopback."""

import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from manifests.errors import MotorpoolError

LOOPBACK = "127.0.0.1"
_PATIENCE = 300
"""Seconds for a server to start. A database that was killed first replays its journal."""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        self.process.communicate()


def start(name: str, command: list[str], port: int, log: Path) -> Server:
    """Run `command`, and wait until it listens on `port`."""
    tether = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
    with log.open("wb") as output:
        # In a session of its own, so that Ctrl-C leaves it up until the fixes have been pulled.
        process = subprocess.Popen(
            [*tether, *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    server, deadline = Server(process, port), time.monotonic() + _PATIENCE
    try:
        while not _listening(port):
            if not server.running or time.monotonic() > deadline:
                last = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
                raise MotorpoolError(f"{name} did not start. Its log, {log}, ends:\n{last}")
            time.sleep(0.05)
    except BaseException:
        server.stop()
        raise
    return server


def free_port(wanted: int = 0) -> int | None:
    """`wanted` if it is free, or with 0 any free port."""
    try:
        with socket.create_server((LOOPBACK, wanted)) as probe:
            return probe.getsockname()[1]
    except OSError:
        if wanted:
            return None
        raise


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
