import json
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Interpolation

from uie_lightning.bench.enhancing import flicker
from uie_lightning.enhance import enhance
from uie_lightning.enhance.models import open_model
from uie_lightning.enhance.smoothing import SmoothedEstimates

CREATED = "2024-05-06T07:08:09.000000Z"
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def write_clip(path, pictures, *, times=None, codec="libx264", form="yuv420p", sounds=(), rotation=0, **tags):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=options) as file:
        file.metadata["creation_time"] = CREATED
        video = file.add_stream(codec, 25, {"crf": "8"} if codec == "libx264" else {})
        video.height, video.width = pictures[0].shape[:2]
        video.pix_fmt = form
        video.codec_context.time_base = Fraction(1, 1000 if times else 25)
        if rotation:
            video.set_display_rotation(rotation)
        for name, value in tags.items():
            setattr(video.codec_context, name, value)
        tracks = [file.add_stream(sound, 48_000, layout="mono") for sound in sounds]
        for time, picture in zip(times or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture).reformat(
                format=form,
                dst_colorspace="itu709" if tags.get("colorspace") == 1 else None,
                dst_color_range=tags.get("color_range"),
            )
            frame.pts, frame.time_base = time, video.codec_context.time_base
            file.mux(video.encode(frame))
        for track in tracks:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(48_000, dtype=np.float32) / 9)[None] / 2, "flt", "mono")
            tone.sample_rate, tone.pts = 48_000, 0
            file.mux(track.encode(tone) + track.encode(None))
        file.mux(video.encode(None))
    return path


def frames(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def rgb(frame):
    return frame.to_ndarray(format="rgb24", src_color_range=frame.color_range, interpolation=EXACT).astype(int)


def sound(path, track=0):
    with av.open(str(path)) as file:
        return np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=track)])


@pytest.fixture
def correct(uie, tmp_path):
    def run(path, *options):
        result = uie("enhance", path, "-o", tmp_path / "out", *options)
        assert result.exit_code == 0, result.output
        return next((tmp_path / "out").glob(f"{path.stem}.*"))

    return run


def test_sound_times_rotation_and_date_survive(correct, tmp_path, reef):
    times = [0, 33, 70, 200, 240, 500, 510, 960]
    source = write_clip(tmp_path / "a.mp4", [reef()] * 8, times=times, sounds=["aac", "aac"], rotation=-90)
    target = correct(source, "--compare")
    assert [frame.time for frame in frames(target)] == pytest.approx([time / 1000 for time in times])
    assert frames(target)[0].rotation == -90
    assert all(np.array_equal(sound(source, track), sound(target, track)) for track in (0, 1))
    with av.open(str(target)) as file:
        assert file.metadata["creation_time"] == CREATED
    assert (tmp_path / "out/compare/a.mp4.jpg").exists()


@pytest.mark.parametrize("options", [[], ["--native"]])
@pytest.mark.parametrize("form", ["yuv420p", "yuv420p10le"])
def test_a_frame_gets_the_correction_of_a_photo(correct, tmp_path, reef, form, options):
    source = write_clip(tmp_path / "a.mp4", [reef(320, 192)] * 2, form=form)
    result = frames(correct(source, "--crf", 1, *options))[0]
    assert result.format.name == form
    assert np.abs(rgb(result) - enhance(rgb(frames(source)[0]).astype(np.uint8))).mean() < 3


@pytest.mark.parametrize(
    "settings",
    [
        {"colorspace": 1},
        {"color_range": ColorRange.JPEG},
        {"form": "yuv422p10le", "colorspace": 1, "color_range": ColorRange.JPEG},
        {"codec": "png", "form": "rgb24"},
    ],
)
def test_range_and_matrix_are_honoured(correct, tmp_path, settings):
    source = write_clip(tmp_path / "a.mov", [np.full((64, 96, 3), (20, 150, 230), np.uint8)] * 2, **settings)
    assert np.abs(rgb(frames(correct(source, "--model", "identity"))[0]) - (20, 150, 230)).max() <= 4


def test_an_odd_sized_avi_with_raw_sound_plays_on_phones(correct, tmp_path, reef):
    source = write_clip(tmp_path / "a.avi", [reef(65, 33)] * 25, codec="mjpeg", form="yuvj444p", sounds=["pcm_s16le"])
    target = correct(source)
    with av.open(str(target)) as file:
        assert [stream.codec_context.name for stream in file.streams] == ["h264", "aac"]
    assert target.suffix == ".mp4"
    assert [(frame.width, frame.height, frame.format.name) for frame in frames(target)] == [(66, 34, "yuv420p")] * 25
    assert len(sound(target)) == pytest.approx(48_000, abs=1100)


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_by_name(uie, tmp_path, reef, transfer, name):
    source = write_clip(tmp_path / "a.mp4", [reef()] * 2, form="yuv420p10le", color_trc=transfer)
    result = uie("enhance", source, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert f"a.mp4: HDR in {name}" in result.output


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_truncated_clip_is_saved_as_far_as_it_goes(uie, tmp_path, reef, suffix):
    source = write_clip(tmp_path / f"a.{suffix}", [reef(seed=seed) for seed in range(40)])
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    assert "truncated" in uie("enhance", source, "-o", tmp_path / "out").output
    assert 10 < len(frames(tmp_path / "out" / source.name)) < 40


def test_a_playlist_posing_as_a_clip_is_not_followed(uie, tmp_path, reef):
    write_clip(tmp_path / "other.mp4", [reef()] * 2)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "a.mp4: not a video" in uie("enhance", tmp_path / "a.mp4", "-o", tmp_path / "out").output


def test_a_silent_portrait_clip_keeps_its_timecode_and_telemetry(correct, tmp_path, reef):
    with av.open(str(tmp_path / "a.mov"), "w") as file:
        video, telemetry = file.add_stream("libx264", 25, width=64, height=96), file.add_stream("png", 25)
        telemetry.pix_fmt, telemetry.metadata["handler_name"] = "rgb24", "\tGoPro MET"
        video.metadata["timecode"] = "10:00:00:00"
        for time in range(5):
            file.mux(video.encode(av.VideoFrame.from_ndarray(reef(64, 96))))
            packet = av.Packet(b"DEVC%d" % time)
            packet.stream, packet.time_base, packet.pts, packet.dts = telemetry, Fraction(1, 25), time, time
            packet.duration, packet.is_keyframe = 1, True
            file.mux(packet)
        file.mux(video.encode(None))
    # PyAV cannot make a new data track, so the second picture track is relabelled as one.
    before, _, after = (tmp_path / "a.mov").read_bytes().rpartition(b"mhlrvide")
    (tmp_path / "a.mov").write_bytes(before + b"mhlrmeta" + after.replace(b"png ", b"gpmd", 1))
    target = correct(tmp_path / "a.mov")
    assert [(frame.width, frame.height) for frame in frames(target)] == [(64, 96)] * 5
    with av.open(str(target)) as file:
        assert file.streams.video[0].metadata["timecode"] == "10:00:00:00" and not file.streams.audio
        assert [bytes(packet) for packet in file.demux(data=0) if packet.size] == [b"DEVC%d" % n for n in range(5)]


def test_smoothing_holds_within_a_shot_and_resets_at_a_cut(reef):
    corrector = open_model("tonefield-uieb").corrector
    smoothed = SmoothedEstimates(corrector)
    first, brighter, other = reef(), reef() + 4, reef(seed=1)[..., [0, 2, 1]] // 2
    start = smoothed.update(first, 0)
    wanted = corrector.estimate(brighter)
    assert 0 < np.linalg.norm(smoothed.update(brighter, 0.2) - start) < 0.5 * np.linalg.norm(wanted - start)
    assert np.array_equal(smoothed.update(other, 0.24), corrector.estimate(other))


def test_real_footage_flickers_a_third_as_much_at_most(shared_data):
    smoothed, raw = flicker(open_model("tonefield-uieb").corrector, shared_data / "video/reef-720p.mp4")
    assert smoothed <= raw / 3


def test_the_benchmarks_write_rows_with_a_speedup(uie, tmp_path, reef):
    clip = write_clip(tmp_path / "a.mp4", [reef() + step for step in range(4)])
    frames(clip)[0].to_image().save(tmp_path / "a.jpg")
    for arguments in (["video", clip], ["photos", tmp_path], ["frame"]):
        assert uie("bench", *arguments, "--repeats", 1, "--json", tmp_path / "rows.json").exit_code == 0
        row = json.loads((tmp_path / "rows.json").read_text())[0]
        assert row["speedup"] == pytest.approx(row["baseline_value"] / row["value"])
