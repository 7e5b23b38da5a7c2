import av
import numpy as np
import pytest

from curation.video import frames
from tests.curation.video import filming
from tests.curation.video.filming import film

PIXELS = filming.frames()


def played(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def index_of(pixels):
    errors = abs(PIXELS[:, 4::8, 4::8].astype(int) - pixels[4::8, 4::8]).mean(axis=(1, 2, 3))
    assert errors.min() < 6
    return int(errors.argmin())


def every_frame(path):
    return {i: index_of(p) for i, p in frames.read(frames.survey(path), range(99), threads=2)}


def remux(source, target, change, **muxer):
    with av.open(source) as old, av.open(target, "w", options=muxer) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(p for p in old.demux(video=0) if p.size):
            if change(number, packet) is not False:
                packet.stream = stream
                new.mux(packet)
    return target


def test_the_videos_of_these_tests_have_b_frames(tmp_path):
    with av.open(film(tmp_path / "a.mp4")) as container:
        kinds = [av.video.frame.PictureType(f.pict_type).name for f in container.decode(video=0)]
    assert kinds.count("B") > 30 and kinds.count("I") == 3


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
@pytest.mark.parametrize("params", ["", "open-gop=1", "intra-refresh=1", "bframes=0"])
def test_frames_that_are_skipped_change_no_pixel_of_those_read(tmp_path, suffix, params):
    texture = np.hstack(PIXELS[:3])  # It slides, so each frame leans on its neighbours.
    path = film(tmp_path / f"a.{suffix}", [texture[:, n : n + 192] for n in range(60)], params)
    video, truth, rng = frames.survey(path), played(path), np.random.default_rng(0)
    assert video.length == len(truth) == 60
    for count in (1, 1, 2, 3, 5, 20, 60):
        wanted = sorted(rng.choice(60, count, replace=False).tolist())
        found = dict(frames.read(video, wanted, threads=1 + count % 3))
        assert list(found) == wanted
        assert all(np.array_equal(found[index], truth[index]) for index in wanted)


@pytest.mark.parametrize("name", ["mpeg4.mp4", "mpeg4.avi", "libx265.mp4", "libvpx-vp9.webm"])
@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_other_codecs_give_the_frames_that_a_player_shows(tmp_path, name, b_frames):
    with av.open(path := tmp_path / name, "w") as container:
        options = {"bf": b_frames, "g": "12"}
        stream = container.add_stream(path.stem, 10, options, width=192, height=128)
        for pixels in PIXELS[:30]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    truth, wanted = played(path), [5, 13, 23, 28]
    found = dict(frames.read(frames.survey(path), wanted, threads=2))
    assert list(found) == wanted
    assert all(np.array_equal(found[index], truth[index]) for index in wanted)


def test_only_what_leads_to_a_wanted_frame_is_decoded(tmp_path):
    video = frames.survey(film(tmp_path / "a.mp4", params="bframes=0"))
    assert np.flatnonzero(video.needed([2, 50])).tolist() == [0, 1, 2, 48, 49, 50]
    assert np.flatnonzero(video.on_the_way([2, 50])).tolist() == [0, 1, 2, 24, 48, 49, 50]


def test_frames_are_numbered_by_order_and_not_by_time(tmp_path):
    def uneven(_, packet):
        packet.pts, packet.dts = (
            t + 9000 + max(t - 20000, 0) * 3 for t in (packet.pts, packet.dts)
        )

    path = remux(film(tmp_path / "a.mp4"), tmp_path / "b.mp4", uneven)
    assert every_frame(path) == {n: n for n in range(60)}


def test_b_frames_that_carry_the_times_at_which_they_are_stored(tmp_path):
    def in_stored_order(number, packet):
        packet.pts = packet.dts = number * 1024

    path = remux(film(tmp_path / "a.mp4"), tmp_path / "b.mp4", in_stored_order)
    assert every_frame(path) == {n: n for n in range(60)}


def test_a_clip_trimmed_without_encoding_starts_at_its_first_shown_frame(tmp_path):
    def trimmed(_, packet):
        packet.pts, packet.dts = packet.pts - 5 * 1024, packet.dts - 5 * 1024

    path = remux(film(tmp_path / "a.mp4"), tmp_path / "b.mp4", trimmed)
    assert index_of(played(path)[0]) == 5
    assert every_frame(path) == {n: n + 5 for n in range(55)}


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_a_video_cut_anywhere_never_gives_a_later_frame_for_a_lost_one(tmp_path, suffix):
    muxer = {"movflags": "faststart"} if suffix == "mp4" else {}
    data = film(tmp_path / f"a.{suffix}", **muxer).read_bytes()
    for share in np.linspace(0.5, 0.62, 9):
        (cut := tmp_path / f"cut.{suffix}").write_bytes(data[: int(len(data) * share)])
        found = every_frame(cut)
        assert len(found) >= 60 * share - 22
        assert list(found) == list(found.values())


@pytest.mark.parametrize("packet_number", [24, 25, 26, 29, 30, 41])
def test_damage_costs_the_frames_up_to_the_next_key_frame_and_shifts_none(tmp_path, packet_number):
    data = bytearray(film(tmp_path / "a.mp4").read_bytes())
    with av.open(tmp_path / "a.mp4") as container:
        at, size = [(p.pos, p.size) for p in container.demux(video=0)][packet_number]
    start = at + size // 2 * (packet_number % 5 > 0)
    data[start : at + size] = bytes(at + size - start)
    (tmp_path / "a.mp4").write_bytes(data)
    found = every_frame(tmp_path / "a.mp4")
    assert list(found) == list(found.values())
    assert {*range(20), *range(48, 60)} <= set(found) != set(range(60))


def test_a_phone_video_is_turned_upright(tmp_path):
    data = bytearray(film(tmp_path / "a.mp4").read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = np.array([0, 1 << 16, 0, -(1 << 16), 0], ">i4").tobytes()  # Clockwise.
    (tmp_path / "a.mp4").write_bytes(data)
    video = frames.survey(tmp_path / "a.mp4")
    [(_, pixels)] = frames.read(video, [7], threads=1)
    assert video.size == (128, 192)
    assert index_of(np.rot90(pixels)) == 7
