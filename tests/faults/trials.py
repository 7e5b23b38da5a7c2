"""The faults. They run in a process of their own, which has no threads and so forks safely."""

import random
import shutil
import signal
from functools import cache, partial

import motorpool
from manifests.errors import MotorpoolError
from tests.faults import jobs
from tests.faults.forks import Child, Moments
from tests.making import write


@cache
def after(home, step):
    """A folder as `step` leaves it. Taking it here also loads all that the children will need."""
    if step is None:
        import torch

        torch.set_num_threads(1)
        jobs.lay_out(home / "given")
        (home / "nothing").mkdir()
        return home / "nothing"
    before, command = jobs.STEPS[step]
    command(home / "given", _put(after(home, before), home / "here"))
    return shutil.copytree(home / "here", home / f"after {step}")


def _put(state, place):
    shutil.rmtree(place, ignore_errors=True)
    return shutil.copytree(state, place)


class Trial:
    def __init__(self, home, name):
        before, command = jobs.COMMANDS[name]
        self.start, self.end = after(home, before), after(home, name)
        self.here, self.random = home / "here", random.Random(name)
        self.work = partial(command, home / "given", self.here)
        self.before, self.expected = jobs.contents(self.start), jobs.contents(self.end)
        assert self.before != self.expected

    def child(self, *args, **options):
        return Child(self.work, _put(self.start, self.here), *args, **options)

    def moments(self, count, whole):
        """Most at changes to the disk, since a moment by the clock seldom falls on one."""
        changes = self.random.sample(range(whole.changes), min(whole.changes, -(-2 * count // 3)))
        seconds = [self.random.uniform(0, whole.seconds) for _ in range(count - len(changes))]
        return Moments({at + 1 for at in changes}, seconds)

    def recovers(self):
        """What is on disk is whole, no edit is lost, and the next run ends as if nothing had."""
        left = jobs.contents(self.here)
        for name, content in left.items():
            if not name.endswith(("config.json", "motorpool.toml", "mined.json", "checkpoint.pt")):
                known = self.before.get(name, ()), self.expected.get(name, ())
                assert content in known or "history" in name, f"{name} is neither old nor new"
        assert jobs.edits(self.here) in (jobs.edits(self.start), jobs.edits(self.end))
        try:
            self.work()
        except MotorpoolError:  # An export or an undo that had finished is refused.
            assert left.items() >= self.expected.items()
        assert not (differing := self.differences()), differing

    def differences(self):
        found, expected = jobs.contents(self.here), self.expected
        names = sorted({*found, *expected})
        pairs = {name: (found.get(name, ()), expected.get(name, ())) for name in names}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _listing(folder):
    """Two faults that leave the same files need one next run. Drafts have random names."""
    sizes = {path: path.stat().st_size for path in jobs.files(folder)}
    drafts = {path.parent for path in folder.rglob(".*") if path.is_dir()}
    named = ((p.parent if "cache" in p.parts else p, size) for p, size in sizes.items())
    return tuple(sorted(named)), tuple(sorted(drafts))


def kill(home, name, moments, real):
    """Of `moments`, `real` are kills. At the others the command is frozen and its folder is copied,
    which is all that a kill would leave of it, and costs one run for all."""
    trial, states, count = Trial(home, name), {}, 0

    def keep():
        nonlocal count
        count += 1
        if (listing := _listing(trial.here)) not in states:
            states[listing] = _put(trial.here, home / f"fault {len(states)}")

    whole = trial.child().wait()
    while count < real:
        chosen = trial.moments(3, whole)
        if trial.random.random() < 2 / 3:
            chosen = Moments({trial.random.choice(sorted(chosen.changes))})
        if (
            trial.child(Moments(seconds=chosen.seconds) if chosen.seconds else chosen).wait()
            is None
        ):
            keep()
    while count < moments:
        ending = trial.child(trial.moments(moments - count, whole), signal.SIGSTOP).wait(keep)
        assert not ending.error, ending.trace
    for state in states.values():
        _put(state, trial.here)
        trial.recovers()
    return count, len(states)


def fill(home, name):
    """No file may grow past a limit, which is in turn too small for each of several."""
    trial = Trial(home, name)
    old = {path.relative_to(trial.start): path.read_bytes() for path in jobs.files(trial.start)}
    new = [p for p in jobs.files(trial.end) if old.get(p.relative_to(trial.end)) != p.read_bytes()]
    sizes = sorted(path.stat().st_size for path in new)
    limits = {sizes[at] - 1 for at in (0, len(sizes) // 2, -1)}
    failed = 0
    for limit in sorted(limits):
        ending = trial.child(largest_file=limit).wait()
        # The command line prints either as one message.
        assert isinstance(ending.error, OSError | MotorpoolError | None), ending.trace
        failed += bool(ending.error or trial.differences())
        trial.recovers()
    return failed


def twice(home, name):
    trial = Trial(home, name)
    endings = [child.wait() for child in (trial.child(), Child(trial.work, trial.here))]
    refusals = [ending for ending in endings if ending.error]
    assert len(refusals) <= (name in ("export", "edits undo")), refusals[0].trace
    assert all(isinstance(ending.error, MotorpoolError) for ending in refusals), refusals[0].trace
    assert not trial.differences(), trial.differences()


def crowd(home):
    """Four people edit while others work. Gives their rows' labels, and digests then and anew."""
    given, here = home / "given", _put(after(home, "matrix"), home / "here")
    root, rows = here / "w", [jobs.row(number) for number in range(2, 6)]

    def edit(at):
        file = write(here / f"{at}.csv", f"id,make,model\n{rows[at]},Volvo,XC90\n")
        motorpool.edits.import_(file, who=f"tester {at}", workspace=root)

    works = [partial(edit, at) for at in range(len(rows))]
    others = ("ingest", "build", "clean", "publish", "matrix", "report")
    works += [partial(jobs.COMMANDS[name][1], given, here) for name in others]
    random.Random(0).shuffle(works)
    for ending in [child.wait() for child in [Child(work, here) for work in works]]:
        assert not ending.error, ending.trace
    jobs.contents(here)
    built = [manifest.digest for manifest in motorpool.build(workspace=root).manifests]
    shutil.rmtree(root / "manifests")
    anew = [manifest.digest for manifest in motorpool.build(workspace=root).manifests]
    labels = motorpool.manifest(jobs.MANIFEST, workspace=root).set_index("id")["label"]
    return labels[[jobs.row(0), jobs.row(1), *rows]].tolist(), built, anew
