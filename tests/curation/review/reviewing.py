"""Doing what a reviewer does, from a test."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import motorpool
from manifests.schema import vehicle_id


def car(n):
    return vehicle_id("cars", f"{n}.jpg")


def sample(dataset, id):
    return dataset.match({"vehicle": id}).first()


def change(dataset, id, **fields):
    one = dataset[sample(dataset, id).id]
    for name, value in fields.items():
        one[name] = value
    one.save()


def press(dataset, operator, *ids, **params):
    """Select the rows `ids`, and run one of the plugin's operators."""
    import fiftyone.operators as foo

    selected = dataset.match({"vehicle": {"$in": ids}}).values("id")
    context = {"dataset": dataset, "selected": selected, "params": params}
    foo.execute_operator(f"@motorpool/review/{operator}", context)
    dataset.reload()


def queue(dataset, title):
    return dataset.load_saved_view(title).values("vehicle") if dataset.has_saved_view(title) else []


def log(workspace):
    lines = workspace.edits_file.read_text().splitlines() if workspace.edits_file.exists() else []
    return [json.loads(line) for line in lines]


def rebuilt(workspace, name):
    motorpool.build(name, workspace=workspace.root)
    return workspace.manifest(name).set_index("id")


def left_out(workspace, name):
    return workspace.left_out(name).set_index("id")["reason"]


def kill_with_children(process):
    """As a power cut would."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for each in (*reversed(parent.children(recursive=True)), parent):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def command(workspace, *words):
    """`motorpool review` as a process with a MongoDB of its own, and the address that it prints."""
    from curation.review.servers import free_port

    line = [sys.executable, "-m", "motorpool", "-w", workspace.root, "review", *words]
    process = subprocess.Popen(
        [*line, "--port", str(free_port())],
        stdout=subprocess.PIPE,
        text=True,
        env={k: v for k, v in os.environ.items() if not k.startswith("FIFTYONE_")},
        # A shell's background job ignores Ctrl-C, and hands that down.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            kill_with_children(process)
