"""Browsing and fixing labels in FiftyOne."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from benchmarks.doubts.mistakes import mistakes
from benchmarks.training.config import Config
from curation.edits.writing import author
from curation.review import app, database, pending, servers, sharing, shown
from curation.review.pulling import Pulled
from curation.review.queues import QUEUES
from manifests.documents import parse
from manifests.errors import MotorpoolError
from manifests.progress import log
from motorpool.api.opening import Place, current

if TYPE_CHECKING:
    from curation.review.loading import Loaded

_PATIENCE = 30
"""Seconds after which the App is handed over, though the model's queues are not ready."""

_notebook: dict[tuple[Any, ...], "Loaded"] = {}


@dataclass(frozen=True)
class Waiting:
    title: str
    rows: int
    address: str


@dataclass(frozen=True)
class Opened:
    manifest: str
    address: str
    port: int
    rows: int
    who: str
    queues: tuple[Waiting, ...]


def review(
    manifest: str,
    *,
    who: str | None = None,
    part: str = "1/1",
    settle: bool = False,
    suggestions: bool | None = None,
    run: str | None = None,
    port: int | None = None,
    opened: Callable[[Opened], object] = lambda app: print(app.address, flush=True),
    workspace: Place | None = None,
    **model: Any,
) -> Pulled:
    """Serve the FiftyOne App until Ctrl-C, then add its fixes to the edit log.

    `opened` is called once the App is up. `suggestions`, from a probe that `model` describes, are
    by default on for all but video.
    """
    started = time.monotonic()
    app.choose_port(port)
    plan = _Plan(workspace, manifest, who, part, settle, suggestions, run, model)
    with app.ended_like_ctrl_c(), ExitStack() as stack:
        from curation.review import connection, loading

        connected = connection.connect(pending.home(plan.workspace), prefer_theirs=False)
        stack.callback(connected.close)
        loaded = loading.load(plan.workspace, plan.share, connected)
        try:
            with suppress(KeyboardInterrupt):
                loaded.add_hints(plan.from_runs)
                with app.serving(app.choose_port(port), loaded.log_file) as server:
                    _hand_over(plan, loaded, server, opened, started + _PATIENCE)
                    app.wait(server, connected.server)
                    log.warning("%s stopped.", "MongoDB" if server.running else "The App")
        finally:
            pulled = loaded.close()
    return pulled


def to_fiftyone(
    manifest: str,
    *,
    who: str | None = None,
    part: str = "1/1",
    settle: bool = False,
    suggestions: bool | None = None,
    run: str | None = None,
    workspace: Place | None = None,
    **model: Any,
) -> Any:
    """What `review` shows, as a `fiftyone.Dataset`. Its changes are pulled before the next build.

    To ask for the same one again pulls the last one, and replaces it.
    """
    plan = _Plan(workspace, manifest, who, part, settle, suggestions, run, model)
    from curation.review import connection, loading

    key = (plan.workspace, manifest, plan.share.task.who, part, settle)
    if key in _notebook:
        _notebook.pop(key).close()
    connected = connection.connect(pending.home(plan.workspace), prefer_theirs=True)
    loaded = _notebook[key] = loading.load(plan.workspace, plan.share, connected)
    loaded.add_hints(plan.from_runs)
    loaded.add_hints(plan.doubts())
    return loaded.dataset


class _Plan:
    """All that can be settled, and refused, before any server starts."""

    def __init__(
        self,
        workspace: Place | None,
        manifest: str,
        who: str | None,
        part: str,
        settle: bool,
        suggestions: bool | None,
        run: str | None,
        model: dict[str, Any],
    ) -> None:
        database.require_extra()
        os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
        who, share, self._suggestions = author(who), sharing.parse_part(part), suggestions
        self._config = parse(Config, model | {"method": "probe"}, "The model's options")
        self._config = self._config.pinned(Path())
        self.workspace = current(workspace)
        self._whole = shown.gather(self.workspace, manifest, who, settle)
        self.share = sharing.share(self._whole, share)
        for source in self.share.rows["source"].unique():
            self.workspace.source_root(source)
        for note in self.share.notes:
            log.info("%s", note)
        self.from_runs = self._from_runs(run)

    def _from_runs(self, run: str | None) -> pd.DataFrame:
        """What trained runs have already said: their mistakes, or the points that they propose."""
        rows, task = self.share.rows, self.share.task
        if self._suggestions is False and run is None:
            return pd.DataFrame()
        if task.keypoint_schema is None:
            found = mistakes(self.workspace, task.manifest, run)
            # Which rows a run got wrong would tell a labeller what the others answered.
            hidden = rows["blind"] | rows["filmed"] & (not self._suggestions and run is None)
            return found[found.index.isin(rows["id"][~hidden])]
        if run is not None:
            raise MotorpoolError(
                f"`--run` is for a classifier's mistakes, and {task.manifest} holds keypoints.\n"
                "A keypoint run proposes points through `motorpool predict`."
            )
        return sharing.proposed(self.workspace, self.share)

    def doubts(self) -> pd.DataFrame:
        if self._suggestions is False or self.share.task.keypoint_schema:
            return pd.DataFrame()
        rows = sharing.for_probe(self.workspace, self._whole, bool(self._suggestions))
        if rows["label"].nunique() < 2:
            return pd.DataFrame()
        from benchmarks.doubts.probe import doubts

        try:
            return doubts(self.workspace, self._config, rows)
        except MotorpoolError as error:
            log.warning("There are no suggestions, nor queues from them. %s", error)
            return pd.DataFrame()


def _hand_over(
    plan: _Plan,
    loaded: "Loaded",
    server: servers.Server,
    opened: Callable[[Opened], object],
    deadline: float,
) -> None:
    """Add the probe's queues, and call `opened` when they are there or at the deadline."""
    once = threading.Lock()

    def announce(more: str = "") -> bool:
        if not once.acquire(blocking=False):
            return False
        address = f"http://{servers.LOOPBACK}:{server.port}/datasets/{loaded.dataset.slug}"
        queues = tuple(
            Waiting(queue.title, loaded.sizes[name], f"{address}?view={queue.slug}")
            for name, queue in QUEUES.items()
            if name in loaded.sizes
        )
        task, rows = plan.share.task, len(plan.share.rows)
        opened(Opened(task.manifest, address, server.port, rows, task.who, queues))
        if more:
            log.info("%s", more)
        return True

    soon = "A model is still going through the pictures. You can start without its queues."
    timer = threading.Timer(max(deadline - time.monotonic(), 1), announce, [soon])
    timer.start()
    try:
        loaded.add_hints(hints := plan.doubts())
    finally:
        timer.cancel()
    if not announce() and len(hints):
        log.info("The model's queues are ready. Reload the page to see them.")
