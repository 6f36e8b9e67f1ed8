import contextlib
import io
import os
import re
import shutil
import signal
import socket
import threading
import time
import traceback

import av
import numpy as np
import pytest
from helpers import read_video, rows_of, save, write_video

from mmcrack import InputError, Predictor
from mmcrack.report.video_writer import VideoWriter
from mmcrack.sources.addresses import public_name


def is_tinted(pixels):
    return np.ptp(pixels.astype(int), axis=-1).min() > 40


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_turned_odd_sized_video_of_uneven_pace_comes_back_upright_and_on_time(predict, barred, tmp_path, rotation):
    stored, times = np.rot90(barred[:89, :139], -rotation // 90).copy(), [0, 40, 50, 300, 340, 700, 740]
    source = write_video(tmp_path / "a.mp4", [stored] * 7, times, rotation)
    assert predict(source)[0] == 0
    frames, stamps, duration = read_video(tmp_path / "out/overlays/a.mp4")
    assert stamps == pytest.approx(np.divide(times, 1000)) and duration == pytest.approx(
        read_video(source)[2], abs=0.041
    )
    assert frames[3].shape == (90, 140, 3) and is_tinted(frames[3][22:24, 15:105])
    assert [row["cracks"] for row in rows_of(tmp_path / "out/frames/a.csv")] == ["1"] * 7
    assert [row["cracks"] for row in rows_of(tmp_path / "out/images.csv")] == ["1"]


def test_skipping_and_shrinking_keep_the_duration_and_the_millimetres(predict, dark_model, barred, tmp_path):
    source = write_video(tmp_path / "a.mkv", [barred] * 10, range(0, 400, 40))
    assert predict(source, "--every", 4, "--max-size", 70, "--mm-per-px", 2)[0] == 0
    frames, _, duration = read_video(tmp_path / "out/overlays/a.mp4")
    rows = rows_of(tmp_path / "out/frames/a.csv")
    assert [row["frame"] for row in rows] == ["0", "4", "8"] and frames[0].shape[1] == 70
    assert (duration, float(rows[0]["length_mm"])) == pytest.approx((0.4, 200), rel=0.02)
    lengths = [result.measure(2)[0].length_mm for result in Predictor(dark_model).stream(source, 4, 70)]
    assert lengths == pytest.approx([200] * 3, rel=0.02)


def test_adding_a_video_does_not_redo_the_photographs(predict, barred, tmp_path):
    photo = save(tmp_path / "a.png", barred)
    predict(photo)
    written = (tmp_path / "out/masks/a.png").stat().st_ino
    assert predict(photo, write_video(tmp_path / "b.mp4", [barred] * 2, [0, 40]), "--skip-done")[0] == 0
    assert (tmp_path / "out/masks/a.png").stat().st_ino == written
    assert "Video frames" in (tmp_path / "out/report.html").read_text()


def test_a_file_cut_short_keeps_what_there_is(predict, barred, tmp_path):
    frames = [np.roll(barred, step, axis=0) for step in range(60)]
    source = write_video(tmp_path / "a.mp4", frames, range(0, 2400, 40), options={"movflags": "+faststart"})
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10])
    status, _, error = predict(source)
    assert status == 1 and "frames so far are kept" in error
    assert 5 < len(read_video(tmp_path / "out/overlays/a.mp4")[0]) == len(rows_of(tmp_path / "out/frames/a.csv")) < 60


def test_ctrl_c_keeps_what_was_done(predict, barred, tmp_path, monkeypatch):
    calls, original = [], Predictor.predict

    def interrupt_on_the_fifth(*arguments):
        calls.append(1)
        if len(calls) == 5:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
        return original(*arguments)

    monkeypatch.setattr(Predictor, "predict", interrupt_on_the_fifth)
    status, _, error = predict(write_video(tmp_path / "a.mp4", [barred] * 50, range(0, 2000, 40)))
    frames, _, duration = read_video(tmp_path / "out/overlays/a.mp4")
    assert status == 1 and "Stopped by the user" in error and (tmp_path / "out/report.html").exists()
    assert len(frames) == 5 and duration == pytest.approx(0.2, abs=0.01)


@contextlib.contextmanager
def live_camera(image, frames=100, seconds=1.5):
    """Serves MPEG-TS over HTTP on the loopback address, at an even pace, and then cuts the line."""
    data = write_video(io.BytesIO(), [image] * frames, range(0, 40 * frames, 40), format="mpegts").getvalue()

    def serve():
        connection, _ = server.accept()
        with connection, contextlib.suppress(OSError):
            connection.recv(4096)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for chunk in np.array_split(np.frombuffer(data[:-100], np.uint8), frames):
                connection.sendall(chunk.tobytes())
                time.sleep(seconds / frames)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"http://admin:hunter2@127.0.0.1:{server.getsockname()[1]}/live?token=hunter2"
        thread.join()


def test_a_stream_that_is_cut_leaves_a_video_and_no_password(predict, barred, tmp_path):
    with live_camera(barred) as address:
        status, out, error = predict(address)
    assert status == 1 and "frames so far are kept" in error
    assert len(read_video(next(tmp_path.glob("out/overlays/*.mp4")))[0]) > 10
    written = b"".join(os.fsencode(path) + path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "hunter2" not in out + error and b"hunter2" not in written


def test_a_slow_caller_stays_live_by_dropping_frames(dark_model, barred):
    results = []
    with live_camera(barred) as address, pytest.raises(InputError, match=r"127\.0\.0\.1"):
        for result in Predictor(dark_model).stream(address):
            results.append(result)
            time.sleep(0.15)
    assert len(results) < 30 and results[-1].frame > 90
    assert len(results) + results[-1].dropped == results[-1].frame + 1


def test_a_refused_connection_shows_no_password_even_in_a_traceback(dark_model):
    with socket.socket() as bound:  # ours, and not listening
        bound.bind(("127.0.0.1", 0))
        address = f"rtsp://admin:{'hunter' + '2'}@127.0.0.1:{bound.getsockname()[1]}/x"
        with pytest.raises(InputError, match="cannot be opened") as error:
            next(Predictor(dark_model).stream(address))
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize(
    "rest", ["me:secret@cam:554/1", "me:a@secret@cam", "me:secret/x#y@cam/1", "cam/pw=secret", "cam?pw=a@secret"]
)
def test_no_form_of_password_survives_in_a_name(rest):
    assert "secret" not in public_name(f"rtsp://{rest}")


def test_a_misplaced_address_is_not_echoed(cli, capsys):
    with pytest.raises(SystemExit):
        cli("predict", "photos", "--out", "results", "rtsp://me:secret@cam/1")
    assert "secret" not in (error := capsys.readouterr().err) and "rtsp://cam" in error


def test_a_damaged_packet_costs_only_itself(predict, barred, tmp_path):
    source = write_video(tmp_path / "a.mp4", [barred] * 30, range(0, 1200, 40))
    with av.open(str(source)) as container:
        place = [packet.pos for packet in container.demux()][7]
    with source.open("r+b") as file:
        file.seek(place)
        file.write(b"\xff" * 8)
    status, _, error = predict(source)
    assert status == 0 and "damaged frames: " in error and len(rows_of(tmp_path / "out/frames/a.csv")) == 29


@pytest.mark.parametrize("suffix", [".mkv", ".avi"])
def test_a_file_with_sound_and_a_latin_1_title_is_whole_until_it_is_cut(predict, barred, tmp_path, suffix):
    source = tmp_path / f"a{suffix}"
    with av.open(str(source), "w") as container:
        container.metadata["title"] = "Facade"
        video = container.add_stream("mpeg4", 25, width=140, height=90)
        sound = container.add_stream("pcm_s16le", 8000, layout="mono")
        for step in range(70):  # the sound outlasts the picture
            if step < 50:
                container.mux(video.encode(av.VideoFrame.from_ndarray(barred, format="rgb24")))
            samples = av.AudioFrame.from_ndarray(np.zeros((1, 320), np.int16), "s16", "mono")
            samples.sample_rate, samples.pts = 8000, 320 * step
            container.mux(sound.encode(samples))
        container.mux(video.encode(None))
    before, after = source.read_bytes().split(b"Facade")
    source.write_bytes(before + "Façade".encode("latin-1") + after)
    assert predict(source)[0] == 0
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    status, _, error = predict(source)
    assert status == 1 and "frames so far are kept" in error


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_mirrored_video_is_shown_as_a_player_shows_it(dark_model, barred, tmp_path, rotation):
    stored = np.rot90(barred[:, ::-1], -rotation // 90).copy()
    [result] = Predictor(dark_model).stream(write_video(tmp_path / "a.mp4", [stored], [0], rotation, mirrored=True))
    assert np.array_equal(result.mask, barred[..., 0] < 100)


def test_an_interlaced_video_shows_a_moving_crack_at_its_own_width(dark_model, tmp_path):
    frames = np.full((6, 96, 160, 3), 180, np.uint8)
    for index, field in np.ndindex(6, 2):
        frames[index, field::2, 20 + 8 * index + 4 * field :][:, :6] = 20
    source = write_video(tmp_path / "a.mkv", list(frames), range(0, 240, 40), codec={"x264-params": "tff=1"})
    results = list(Predictor(dark_model).stream(source))
    assert len(results) == 6 and results[3].mask.any(axis=0).sum() <= 7


def test_a_live_source_is_timed_by_the_clock(dark_model, barred):
    times = []
    with live_camera(barred, frames=60, seconds=1) as address, pytest.raises(InputError):
        times += (result.time for result in Predictor(dark_model).stream(address))
    assert times == sorted(times) and times[-1] < 2, "its own time stamps run to 2.4 s"


def test_rtsp_asks_for_tcp_first(dark_model):
    transports = []

    def answer():
        connection, _ = server.accept()
        with connection:
            while request := connection.recv(4096).decode():
                transports.extend(re.findall(r"Transport: (\S+?);", request))
                if transports:
                    break
                body = "v=0\r\nm=video 0 RTP/AVP 26\r\na=control:0\r\n" * request.startswith("DESCRIBE")
                number = re.search(r"CSeq: \d+", request)[0]
                connection.sendall(f"RTSP/1.0 200 OK\r\n{number}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(InputError):
        threading.Thread(target=answer, daemon=True).start()
        next(Predictor(dark_model).stream(f"rtsp://127.0.0.1:{server.getsockname()[1]}/x"))
    assert transports == ["RTP/AVP/TCP"]


def test_an_overlay_video_that_was_never_closed_plays(barred, tmp_path):
    writer = VideoWriter(tmp_path / "a.mp4", 25)
    for index in range(150):
        writer.write(barred, index / 25)
    assert len(read_video(shutil.copy(tmp_path / "a.mp4", tmp_path / "crashed.mp4"))[0]) >= 75
    writer.close(6)
