import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.models import cooc


def equation_1(maps):
    count, channels, height, width = maps.shape
    found = []
    for n, i, j in itertools.product(range(count), range(channels), range(channels)):
        sums = [
            sum(
                maps[n, i, y, x] * maps[n, j, y + dy, x + dx]
                for y, x in itertools.product(range(height), range(width))
                if 0 <= y + dy < height and 0 <= x + dx < width
            )
            for dy, dx in itertools.product(range(1 - height, height), range(1 - width, width))
        ]
        found.append(torch.stack(sums).max())
    return torch.stack(found).view(count, channels, channels)


@settings(max_examples=20)
@given(
    st.integers(1, 2), st.integers(1, 3), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99)
)
def test_cooc_equals_a_loop_over_its_equation_gradients_included(count, channels, rows, cols, seed):
    torch.manual_seed(seed)
    maps = torch.randn(count, channels, rows, cols, dtype=torch.float64, requires_grad=True)
    slopes = torch.randn(count, channels, channels, dtype=torch.float64)
    ours, theirs = cooc.cooccurrence(maps), equation_1(maps)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(c, maps, slopes) for c in (ours, theirs)))


def test_cooc_is_the_same_in_chunks_and_in_channels_last(monkeypatch):
    maps = torch.rand(5, 4, 3, 3, requires_grad=True)
    whole = cooc.cooccurrence(maps)
    expected = torch.autograd.grad(whole.square().sum(), maps)
    monkeypatch.setattr(cooc, "_CPU_ROOM", 500)
    pieces = cooc.cooccurrence(maps.contiguous(memory_format=torch.channels_last))
    torch.testing.assert_close(pieces, whole)
    torch.testing.assert_close(torch.autograd.grad(pieces.square().sum(), maps), expected)


def test_pairs_weigh_as_much_as_means_and_dead_maps_give_no_nan():
    head, maps = cooc.CoocHead(16, 6, 3), torch.rand(2, 16, 7, 7)
    means = maps.mean((2, 3))
    sizes = [values.square().mean(1).tolist() for values in (head.responses(maps, means), means)]
    assert sizes[0] == pytest.approx(sizes[1], rel=1e-3)
    torch.nn.init.constant_(head.reduce.bias, -100)
    head(maps).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in head.parameters())
