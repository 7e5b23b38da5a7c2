"""Which tracks of a clip are one vehicle, which the tracker lost and found or boxed twice.

Joining two vehicles costs a test set one row, while parting one leaks it. So this leans to joining.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from curation.video.choosing import SAME, overlap, pairs
from curation.video.tracks import Boxes

GAP_SECONDS = 3
_RESUMES = 0.4
"""The least overlap between where a lost track should be and where a new one starts."""
_STEADY = 5
"""The boxes over which a track's last speed is measured."""
_TREND, _GROWTH, _JITTER = 10, 1.15, 4
"""Over so many boxes, a vehicle is nearing if its box grows by this factor and these pixels."""
_HUE, _LIGHT = 0.1, 2.0
"""How far each primary's share of a car's colour, and its brightness, may change on the way."""


def vehicles(
    boxes: Boxes, tracks: dict[int, np.ndarray], colours: dict[int, np.ndarray], rate: float
) -> dict[int, int]:
    """For each track, the earliest track of its vehicle. `tracks` has each one's rows in order."""
    joined = {track: {track} for track in tracks}  # SciPy's DisjointSet is slow to import.
    resumed = _resumed(boxes, tracks, colours, round(GAP_SECONDS * rate))
    for a, b in (*_doubled(boxes, tracks), *resumed, *_signed(boxes, tracks)):
        both = joined[a] | joined[b]
        joined |= dict.fromkeys(both, both)
    start = {track: (boxes.frame[rows[0]], boxes.names[track]) for track, rows in tracks.items()}
    return {track: min(members, key=start.__getitem__) for track, members in joined.items()}


def _doubled(boxes: Boxes, tracks: dict[int, np.ndarray]) -> Iterator[Sequence[int]]:
    """Tracks whose boxes agree in most of the frames that have both, as passing cars' do not."""
    agreed: Counter[tuple[int, ...]] = Counter()
    for a, b in pairs(boxes):
        same = overlap(boxes.corners[a], boxes.corners[b]) >= SAME
        both = np.sort([boxes.track[a[same]], boxes.track[b[same]]], axis=0)
        agreed.update(map(tuple, both.T.tolist()))
    for pair, count in agreed.items():
        if all(track in tracks for track in pair):
            together = np.intersect1d(*(boxes.frame[tracks[track]] for track in pair))
            if count > len(together) / 2:
                yield pair


def _resumed(
    boxes: Boxes, tracks: dict[int, np.ndarray], colours: dict[int, np.ndarray], gap: int
) -> Iterator[Sequence[int]]:
    """Tracks that start where another stopped or was heading. Each has one such heir at most."""
    starting = sorted(tracks, key=lambda track: boxes.frame[tracks[track][0]])
    firsts = np.array([tracks[track][0] for track in starting], int)
    starts, corners = boxes.frame[firsts], boxes.corners[firsts]
    matches = []
    for track, rows in tracks.items():
        before, last = rows[-_STEADY:][0], rows[-1]
        end, box = boxes.frame[last], boxes.corners[last]
        low, high = starts.searchsorted([end + 1, end + gap + 1]).tolist()
        if low == high:
            continue
        speed = (box - boxes.corners[before]) / max(end - boxes.frame[before], 1)
        waits, later = starts[low:high] - end, corners[low:high]
        # What draws away slows down in the picture.
        guesses = [box + share * waits[:, None] * speed for share in (0, 0.5, 1)]
        fit = overlap(np.array(guesses), later).max(axis=0)
        for at in np.flatnonzero(fit >= _RESUMES).tolist():
            heir = starting[low + at]
            # One that drives off, and one that comes up from where it vanished, are two.
            if _nearing(boxes, rows[-_TREND:]) * _nearing(boxes, tracks[heir][:_TREND]) >= 0:
                matches.append((waits[at] / gap / 2 - fit[at], track, heir))
    ended, begun = set(), set()
    for _, track, heir in sorted(matches):
        if track not in ended and heir not in begun and _alike(colours[track], colours[heir]):
            ended.add(track)
            begun.add(heir)
            yield track, heir


def _nearing(boxes: Boxes, rows: np.ndarray) -> int:
    """1 if the vehicle clearly comes closer, and -1 if it draws away.

    Height and width must agree, since what hides a vehicle mostly narrows its box.
    """
    first, last = (boxes.corners[row, 2:] - boxes.corners[row, :2] for row in (rows[0], rows[-1]))

    def grows(small: np.ndarray, large: np.ndarray) -> bool:
        return bool((large > np.maximum(small * _GROWTH, small + _JITTER)).all())

    return grows(first, last) - grows(last, first)


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    a, b = a + 30, b + 30  # Dark paint has no hue to speak of.
    light = a.sum() / b.sum()
    return bool(1 / _LIGHT < light < _LIGHT and abs(a / a.sum() - b / b.sum()).max() < _HUE)


def _signed(boxes: Boxes, tracks: dict[int, np.ndarray]) -> Iterator[Sequence[int]]:
    """An id and its negative, unless a frame has both."""
    by_name = {boxes.names[track]: track for track in tracks}
    for name, track in by_name.items():
        if "-" in name and (other := by_name.get(name.replace("-", ""))) is not None:
            together = np.intersect1d(boxes.frame[tracks[track]], boxes.frame[tracks[other]])
            if not len(together):
                yield track, other
