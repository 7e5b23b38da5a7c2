"""Serving the App for a review, until its user ends it."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from curation.review import servers
from manifests.errors import MotorpoolError

USUAL_PORT = 5151


def choose_port(wanted: int | None) -> int:
    if wanted is None:
        return servers.free_port(USUAL_PORT) or servers.free_port() or 0
    if port := servers.free_port(wanted):
        return port
    raise MotorpoolError(f"Port {wanted} is in use. Choose another, or leave out `--port`.")


@contextmanager
def serving(port: int, log: Path) -> Iterator[servers.Server]:
    # With -P, a folder named `plugins` where the user stands does not hide FiftyOne's own.
    command = [sys.executable, "-P", "-m", "curation.review.server", str(port)]
    server = servers.start("The FiftyOne App", command, port, log)
    try:
        yield server
    finally:
        server.stop()


def wait(*running: servers.Server | None) -> None:
    """Until one of them stops."""
    while all(server.running for server in running if server):
        time.sleep(0.2)


@contextmanager
def ended_like_ctrl_c() -> Iterator[None]:
    """Treat `kill` and a closed terminal as Ctrl-C, so that they too save the fixes."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
