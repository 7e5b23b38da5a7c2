"""A function in a forked child, which is interrupted at chosen moments or given a small disk."""

import os
import pickle
import resource
import signal
import sys
import time
import traceback
from dataclasses import dataclass, field

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}


@dataclass
class Moments:
    """Some of the changes to the disk, by number, and some seconds of CPU time."""

    changes: set[int] = field(default_factory=set)
    seconds: list[float] = field(default_factory=list)


@dataclass
class Ending:
    error: BaseException | None
    trace: str
    changes: int
    seconds: float


class Child:
    """At each of `moments` it sends itself `sent`: SIGKILL, or SIGSTOP to be looked at."""

    def __init__(self, work, folder, moments=None, sent=signal.SIGKILL, largest_file=None):
        self._told, telling = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                ending = _run(work, str(folder), moments or Moments(), sent, largest_file)
                os.write(telling, pickle.dumps(ending))
            finally:
                os._exit(0)
        os.close(telling)

    def wait(self, stopped=None):
        """How it ended, or None if it was killed."""
        while os.WIFSTOPPED(status := os.waitpid(self.pid, os.WUNTRACED)[1]):
            try:
                stopped()
            finally:
                os.kill(self.pid, signal.SIGCONT)
        with os.fdopen(self._told, "rb") as told:
            if os.WIFSIGNALED(status):
                assert os.WTERMSIG(status) == signal.SIGKILL, signal.strsignal(os.WTERMSIG(status))
                return None
            return pickle.load(told)


def _run(work, folder, moments, sent, largest_file):
    count, busy, started = 0, False, time.process_time()
    waiting = sorted(moments.seconds)

    def on_event(event, details):
        nonlocal count, busy
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if busy or not (writes or event in _CHANGES):
            return
        if os.path.isabs(str(details[0])) and not str(details[0]).startswith(folder):  # noqa: PTH117
            return
        count += 1
        if count in moments.changes:
            busy = True
            if writes and details[2] & os.O_TRUNC and not str(details[0]).endswith("lock"):
                # The worst moment is just after this, when the file is there and empty.
                os.close(os.open(details[0], details[2], 0o666))
            busy = False
            os.kill(os.getpid(), sent)

    def on_time(*fired):
        if fired:
            os.kill(os.getpid(), sent)
        if waiting:
            left = waiting.pop(0) - (time.process_time() - started)
            signal.setitimer(signal.ITIMER_PROF, max(left, 1e-4))

    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    signal.alarm(300)  # A deadlock fails the test.
    sys.addaudithook(on_event)
    signal.signal(signal.SIGPROF, on_time)
    on_time()
    error, trace = None, ""
    try:
        work()
    except Exception as raised:
        error, trace = raised, traceback.format_exc()[-4000:]
    signal.setitimer(signal.ITIMER_PROF, 0)
    return Ending(error, trace, count, time.process_time() - started)
