"""Run by `torchrun`: makes each call of a JSON list, and saves what this rank saw and wrote."""

import json
import os
import sys
from pathlib import Path

import torch

import motorpool
from benchmarks.cluster.batch_norm import WholeBatchNorm
from benchmarks.training import loop
from manifests.errors import MotorpoolError
from motorpool.cli import main

folder, root, calls = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
rank, seen = int(os.environ["RANK"]), {"written": [], "results": [], "rows": []}


def audit(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.remove", "os.rename")) and str(arguments[0]).startswith(root):
        seen["written"].append(str(arguments[0]))


def staged(pictures, at, on, real=loop.staged):
    seen["rows"].append(len(at))
    return real(pictures, at, on)


def batch_norm_equals_torchs(own, counts=True):
    """`own` is this rank's rows of a batch of five."""
    torch.manual_seed(0)
    x, slope = (torch.randn(5, 3, 4, 4) * 2 + 50).requires_grad_(), torch.randn(5, 3, 4, 4)
    ours, theirs = torch.nn.BatchNorm2d(3), torch.nn.BatchNorm2d(3)
    ours.weight.data = theirs.weight.data = torch.rand(3)
    with WholeBatchNorm(counts):
        found = ours(x[own])
    expected = theirs(x)
    gradients = torch.autograd.grad(found, [x, *ours.parameters()], slope[own] * counts)
    for gradient in gradients:
        torch.distributed.all_reduce(gradient)
    torch.testing.assert_close(
        (found, gradients, ours.state_dict()),
        (
            expected[own],
            torch.autograd.grad(expected, [x, *theirs.parameters()], slope),
            theirs.state_dict(),
        ),
        atol=1e-4,
        rtol=1e-4,
    )


sys.addaudithook(audit)
loop.staged = staged
for call in calls:
    if isinstance(call, list):
        main(["-w", root, *call], standalone_mode=False)
        continue
    try:
        seen["results"].append(repr(motorpool.train(workspace=root, **call)))
    except MotorpoolError as error:
        seen["results"].append(str(error))
if not torch.cuda.is_available():
    batch_norm_equals_torchs(slice(4, 5) if rank else slice(0, 4))
    batch_norm_equals_torchs(slice(0, 1) if rank else slice(0, 5), counts=not rank)
(folder / f"{rank}.json").write_text(json.dumps(seen))
