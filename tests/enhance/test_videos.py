import json
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Interpolation

from uie_lightning.bench.enhancing import flicker
from uie_lightning.enhance import DEFAULT_MODEL, enhance
from uie_lightning.enhance.models import open_model
from uie_lightning.media.boxes import Box, parse_boxes
from uie_lightning.media.movie_extras import Movie
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_reader import frame_at

CREATED = "2024-05-06T07:08:09.000000Z"
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def write_clip(
    path,
    pictures,
    *,
    times=None,
    codec="libx264",
    form="yuv420p",
    sounds=(),
    rotation=0,
    chapters=(),
    muxing=None,
    **tags,
):
    options = muxing or ({"movflags": "faststart"} if path.suffix == ".mp4" else {})
    with av.open(str(path), "w", options=options) as file:
        file.metadata["creation_time"] = CREATED
        file.set_chapters(list(chapters))
        video = file.add_stream(codec, 25, {"crf": "8", "preset": "veryfast"} if codec == "libx264" else {})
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


def write_hdr(path, picture, transfer):
    """The picture's values are the signal itself, in BT.2020."""
    write_clip(path, [picture] * 2, form="yuv420p10le", color_trc=transfer, color_primaries=9, colorspace=9)
    return path


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_stays_hdr_and_looks_like_the_ordinary_output(uie, correct, tmp_path, reef, transfer):
    source = write_hdr(tmp_path / "a.mp4", reef(320, 192) // 3 + 70, transfer)
    assert uie("enhance", source, "-o", tmp_path / "sdr", "--sdr", "--crf", 1).exit_code == 0
    kept, ordinary = frames(correct(source, "--crf", 1))[0], frames(tmp_path / "sdr/a.mp4")[0]
    for frame, wanted in ((kept, ("yuv420p10le", 9, 9, transfer)), (ordinary, ("yuv420p", 1, 1, 1))):
        assert (frame.format.name, frame.colorspace, frame.color_primaries, frame.color_trc) == wanted
    assert np.abs(Planes.of(kept).rgb() / 257 - rgb(ordinary)).mean() < 3
    assert np.abs(enhance(frame_at(source, 0)) / 257 - rgb(ordinary)).mean() < 3


def write_long_clip(path, reef, **settings):
    pictures = [np.roll(reef(), step, 1) for step in range(40)]
    return write_clip(
        path,
        pictures,
        codec={".avi": "mjpeg", ".wmv": "wmv2", ".mpg": "mpeg2video"}.get(path.suffix, "libx264"),
        form="yuvj420p" if path.suffix == ".avi" else "yuv420p",
        **settings,
    )


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "wmv", "mts", "ts"])
def test_half_a_clip_is_an_error_every_time_and_leaves_no_file(uie, tmp_path, reef, suffix):
    source = write_long_clip(tmp_path / f"a.{suffix}", reef)
    length = source.stat().st_size // 2 + 1
    if suffix == "ts":  # Between two packets, within a frame.
        with av.open(str(source)) as file:
            length = next(packet.pos for packet in file.demux() if packet.size > 600) + 376 + 188 * 3
    source.write_bytes(source.read_bytes()[:length])
    for _ in range(2):
        result = uie("enhance", source, "-o", tmp_path / "out")
        assert result.exit_code == 1 and "cut short" in result.output
    assert not list((tmp_path / "out").glob("*.m*"))


@pytest.mark.parametrize("suffix", ["mts", "mpg", "mkv"])
def test_a_late_clock_starts_at_zero(correct, tmp_path, reef, suffix):
    source = write_long_clip(tmp_path / f"a.{suffix}", reef, muxing={"output_ts_offset": "1200"})
    assert [frame.time for frame in frames(correct(source))] == pytest.approx(np.arange(40) / 25, abs=0.002)


@pytest.mark.parametrize("second_clock", ["0", "500"])
@pytest.mark.parametrize("sound_codec", ["ac3", "mp2"])
def test_joined_recordings_run_on_with_their_sound(uie, tmp_path, reef, second_clock, sound_codec):
    parts = [
        write_clip(tmp_path / f"{part}.mts", [reef()] * 25, sounds=[sound_codec], muxing={"output_ts_offset": clock})
        for part, clock in enumerate(("0", second_clock))
    ]
    (tmp_path / "a.mts").write_bytes(b"".join(part.read_bytes() for part in parts))
    result = uie("enhance", tmp_path / "a.mts", "-o", tmp_path / "out")
    assert result.exit_code == 0 and "warning" not in result.output
    times = [frame.time for frame in frames(tmp_path / "out/a.mp4")]
    assert len(times) == 50 and 0.039 < np.diff(times).min() <= np.diff(times).max() < 0.2
    assert len(sound(tmp_path / "out/a.mp4")) == pytest.approx(96_000, abs=4000)


@pytest.mark.parametrize("form", ["yuv420p", "yuv422p"])
def test_each_field_is_corrected_as_if_it_were_alone(correct, tmp_path, reef, form):
    fields = [reef(128, 48), reef(128, 48)]
    fields[0][:, 32:48] = fields[1][:, 80:96] = 110, 90, 80
    planes = [av.VideoFrame.from_ndarray(field).reformat(format=form) for field in fields]
    with av.open(str(tmp_path / "a.mov"), "w") as file:
        video = file.add_stream("libx264", 25, {"crf": "1", "flags": "+ildct"}, width=128, height=96, pix_fmt=form)
        graph = av.filter.Graph()
        source = graph.add_buffer(template=None, width=128, height=48, format=form, time_base=Fraction(1, 50))
        graph.link_nodes(source, graph.add("weave"), graph.add("buffersink")).configure()
        for time, field in enumerate(planes):
            field.pts = time
            graph.push(field)
        file.mux(video.encode(graph.pull()) + video.encode(None))
    (result,) = frames(correct(tmp_path / "a.mov", "--crf", 1, "--model", "tonefield-uieb"))
    assert result.interlaced_frame
    corrector = open_model("tonefield-uieb").corrector
    for field, picture in zip(fields, Planes.of(result).pictures(), strict=True):
        wanted = corrector.apply(field, corrector.estimate(fields[0]))
        error = cv2.absdiff(picture.to_rgb(picture.samples((128, 48))), wanted)
        assert error[:, 36:44].mean() < 6 and error[:, 84:92].mean() < 6


def test_a_frame_beyond_common_h264_decoders_becomes_hevc(correct, tmp_path, reef, monkeypatch):
    monkeypatch.setattr("uie_lightning.media.video_writer._H264_BLOCKS", 23)
    with av.open(str(correct(write_clip(tmp_path / "a.mp4", [reef(96, 64)] * 2)))) as file:
        assert (file.streams.video[0].name, file.streams.video[0].format.name) == ("hevc", "yuv420p")


@pytest.mark.parametrize(("suffix", "muxing"), [("mp4", None), ("mkv", None), ("mp4", {"movflags": "empty_moov"})])
def test_chapters_survive(correct, tmp_path, reef, suffix, muxing):
    chapters = [
        {"id": part, "start": part, "end": part + 1, "time_base": Fraction(1, 5), "metadata": {"title": title}}
        for part, title in enumerate(["Descent", "Récif"])
    ]
    source = write_clip(tmp_path / f"a.{suffix}", [reef()] * 10, chapters=chapters, muxing=muxing)
    with av.open(str(correct(source))) as file:
        found = [(one["start"] * one["time_base"], one["metadata"]["title"]) for one in file.chapters()]
        assert found == [(0, "Descent"), (Fraction(1, 5), "Récif")] and file.metadata["creation_time"] == CREATED


def edit_movie(path, change):
    """The index must be last, so that no sample moves."""
    outer = Box(b"", children=parse_boxes(path.read_bytes()))
    track = outer.find(b"moov", b"trak")
    change(outer, track, track.find(b"mdia", b"minf", b"stbl", b"stsd").opened(8).children[0].opened(78))
    path.write_bytes(b"".join(map(bytes, outer.children)))


def test_camera_tags_and_projection_survive_and_unknown_boxes_are_named(uie, tmp_path, reef):
    source = write_clip(tmp_path / "a.mov", [reef()] * 2, sounds=["aac"])
    camera, clip_xml = Box(b"GPMF", b"HERO12 wide"), Box(b"meta", bytes(4) + bytes(Box(b"xml ", b"<Device/>")))
    sphere, stereo = Box(b"uuid", bytes(16) + b"<GSpherical/>"), Box(b"st3d", bytes(4) + b"\1")

    def change(outer, track, description):
        outer.find(b"moov").children += [Box(b"udta", children=[camera]), Box(b"gps ", bytes(8))]
        outer.children.append(clip_xml)
        track.children.append(sphere)
        description.children.append(stereo)

    edit_movie(source, change)
    assert "not kept: the box 'gps '\n" in uie("enhance", source, "-o", tmp_path / "out").output
    written = (tmp_path / "out/a.mov").read_bytes()
    assert all(bytes(box) in written for box in (camera, clip_xml, sphere, stereo))
    assert written.index(b"moov") < written.index(b"mdat")
    assert np.array_equal(sound(source), sound(tmp_path / "out/a.mov"))


def test_spatial_video_does_not_promise_its_lost_eye(tmp_path, reef):
    source, target = (write_clip(tmp_path / name, [reef()] * 2) for name in ("a.mov", "b.mov"))
    projection = Box(b"proj", bytes(Box(b"prji", bytes(4) + b"hequ")))
    views = Box(b"vexu", children=[Box(b"eyes", bytes(Box(b"stri", bytes(4) + b"\3"))), projection])
    edit_movie(source, lambda outer, track, description: description.children.extend([Box(b"lhvC", bytes(6)), views]))
    assert "second eye" in Movie.read(source).carry_over(target, [1], hdr=False)[0]
    assert bytes(Box(b"vexu", children=[projection])) in target.read_bytes()


def test_the_date_timecode_and_camera_of_avchd_become_tags(correct, tmp_path, reef):
    fields = "1311100000 1822202405 1906070809 e001080000 e4494c4345"
    record = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + bytes.fromhex("05" + fields)
    message = b"\0\0\1\6\5" + bytes([len(record)]) + record + b"\x80"
    with (
        av.open(str(write_clip(tmp_path / "plain.mts", [reef()] * 3))) as old,
        av.open(str(tmp_path / "a.mts"), "w") as new,
    ):
        video = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux() if packet.size):
            marked = av.Packet(bytes(packet).replace(b"\0\0\1\x65", message + b"\0\0\1\x65"))
            marked.stream, marked.time_base, marked.pts, marked.dts = video, packet.time_base, packet.pts, packet.dts
            new.mux(marked)
    with av.open(str(correct(tmp_path / "a.mts"))) as file:
        assert file.metadata["com.apple.quicktime.creationdate"] == "2024-05-06T07:08:09-0100"
        assert file.metadata["creation_time"].startswith("2024-05-06T08:08:09")
        assert file.metadata["com.apple.quicktime.model"] == "ILCE"
        assert file.streams.video[0].metadata["timecode"] == "00:00:10:11"


def test_a_motion_photo_gets_a_corrected_clip_where_its_tags_say(correct, tmp_path, reef):
    picture = reef(384, 256)  # A clip's colour planes must be larger than the thumbnail, to give the photo's estimate.
    clip = write_clip(tmp_path / "clip.mp4", [picture] * 3).read_bytes()
    xmp = b'<Container:Item Item:Length="0"/><Container:Item Item:Mime="video/mp4" Item:Length="%d"/>' % len(clip)
    write_photo(Photo(pixels=picture, format="JPEG", xmp=xmp), tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes() + clip)
    target = correct(tmp_path / "a.jpg")
    photo = read_photo(target)
    (tmp_path / "new.mp4").write_bytes(target.read_bytes()[-int(photo.xmp.split(b'"')[-2]) :])
    assert (
        np.abs(rgb(frames(tmp_path / "new.mp4")[0]) - photo.pixels).mean()
        < 8
        < np.abs(picture - photo.pixels.astype(int)).mean()
    )


@pytest.mark.parametrize("suffix", ["mp4", "mts"])
def test_a_frame_is_found_by_its_time(tmp_path, suffix):
    source = write_clip(tmp_path / f"a.{suffix}", [np.full((32, 32, 3), 20 * step, np.uint8) for step in range(10)])
    assert [frame_at(source, time).mean() for time in (0, 0.2, 9)] == pytest.approx([0, 100, 180], abs=3)


def test_a_playlist_posing_as_a_clip_is_not_followed(uie, tmp_path, reef):
    write_clip(tmp_path / "other.mp4", [reef()] * 2)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "a.mp4: not a video" in uie("enhance", tmp_path / "a.mp4", "-o", tmp_path / "out").output


@pytest.mark.parametrize("kind", [b"gpmd", b"camm"])
def test_a_silent_portrait_clip_keeps_its_timecode_and_telemetry(correct, tmp_path, reef, kind):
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
    (tmp_path / "a.mov").write_bytes(before + b"mhlrmeta" + after.replace(b"png ", kind, 1))
    target = correct(tmp_path / "a.mov")
    assert [(frame.width, frame.height) for frame in frames(target)] == [(64, 96)] * 5
    with av.open(str(target)) as file:
        assert file.streams.video[0].metadata["timecode"] == "10:00:00:00" and not file.streams.audio
        assert [bytes(packet) for packet in file.demux(data=0) if packet.size] == [b"DEVC%d" % n for n in range(5)]


def test_real_footage_flickers_a_third_as_much_at_most(shared_data):
    smoothed, raw = flicker(open_model(DEFAULT_MODEL).corrector, shared_data / "video/reef-720p.mp4")
    assert smoothed <= raw / 3


def test_the_benchmarks_write_rows_with_a_speedup(uie, tmp_path, reef):
    clip = write_clip(tmp_path / "a.mp4", [reef() + step for step in range(4)])
    frames(clip)[0].to_image().save(tmp_path / "a.jpg")
    for arguments in (["video", clip], ["photos", tmp_path], ["frame"]):
        assert uie("bench", *arguments, "--repeats", 1, "--json", tmp_path / "rows.json").exit_code == 0
        row = json.loads((tmp_path / "rows.json").read_text())[0]
        assert row["speedup"] == pytest.approx(row["baseline_value"] / row["value"])
