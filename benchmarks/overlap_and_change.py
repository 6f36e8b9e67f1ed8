"""Check counting once, and comparing visits, on real photographs.

python benchmarks/overlap_and_change.py count PHOTO...     # each is cut into overlapping views
python benchmarks/overlap_and_change.py video VIDEO        # forwards, backwards, and every third frame
python benchmarks/overlap_and_change.py change FOLDER      # retakes, with and without growth

For growth, the earlier visit is made from the photograph: the tip of a crack is painted out, or a crack is
squeezed narrower. So the later visit shows only real crack.
"""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from mmcrack import Inspection, Predictor
from mmcrack.cli import main
from mmcrack.images import list_images, read_image, write_image
from mmcrack.measure.paths import resampled


def predict(source, out, *options):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert main(["predict", str(source), "--out", str(out), *map(str, options)]) == 0
    return Inspection(out)


def photographed(image, corners, size, rng):
    """The part of the picture within four corners, as another camera would take it: relit, blurred and noisy."""
    frame = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(size)
    view = cv2.warpPerspective(
        image, cv2.getPerspectiveTransform(np.float32(corners), frame), size, flags=cv2.INTER_CUBIC
    )
    light = rng.uniform(0.8, 1.1) + rng.normal(0, 0.06) * np.linspace(-1, 1, size[0])[:, None]
    view = 255 * (cv2.GaussianBlur(view, (0, 0), rng.uniform(0.3, 0.8)) / 255) ** rng.uniform(0.88, 1.14) * light
    return (view + rng.normal(0, 2.5, view.shape)).clip(0, 255).astype(np.uint8)


def cut_into_views(image, folder, rng):
    """Nine overlapping views, shuffled, turned, tilted and at other distances. One is square on, and has the scale."""
    whole, square = np.array(image.shape[1::-1]), np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    for number, cell in zip(rng.permutation(9), np.ndindex(3, 3), strict=True):
        corners = (square * 0.55 + np.array(cell) * 0.225) * whole
        if cell == (1, 1):
            size, name = (0.55 * whole).astype(int), "known"
        else:
            inner = (corners > 0.01 * whole) & (corners < 0.99 * whole)  # the picture's own edges stay covered
            turns = rng.integers(4)
            corners = np.roll(corners + inner * rng.uniform(-0.05, 0.05, (4, 2)) * whole, turns, axis=0)
            size, name = (0.55 * whole * rng.uniform(0.75, 1.25)).astype(int)[:: -1 if turns % 2 else 1], number
        write_image(folder / f"{name}.jpg", photographed(image, corners, size.tolist(), rng))


def count(photos, scratch, model):
    for index, photo in enumerate(photos):
        folder = scratch / str(index)
        cut_into_views(read_image(photo), folder / "views", np.random.default_rng(index))
        (folder / "scales.csv").write_text("image,mm_per_px\nknown.jpg,1\n")
        whole = predict(photo, folder / "whole", "--mm-per-px", 1, *model).summary
        views = predict(folder / "views", folder / "out", "--scales", folder / "scales.csv", *model)
        parts = views.summary
        print(
            f"{photo.name:<24}{sum(map(len, parts['joined']))} of 9 joined; {len(views.cracks)} rows; "
            f"cracks {parts['cracks']} against {whole['cracks']}; "
            f"length {parts['length_mm'] / (whole['length_mm'] or 1):.2f} of the whole"
        )


def video(path, scratch, model):
    with av.open(str(path)) as source, av.open(str(scratch / "backwards.mp4"), "w") as target:
        frames = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
        stream = target.add_stream("libx264", 30, {"crf": "14", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in [*(av.VideoFrame.from_ndarray(each, format="rgb24") for each in frames[::-1]), None]:
            target.mux(stream.encode(frame))
    for name, *call in (("forwards", path), ("backwards", scratch / "backwards.mp4"), ("every 3", path, "--every", 3)):
        summary = predict(call[0], scratch / name, *call[1:], *model).summary
        print(f"{name:<10}{summary['pictures']} key frames; {summary['cracks']} cracks; {summary['length_px']:.0f} px")


def without_tip(image, result, length=30):
    """Paint out the last 30 px of a crack that ends inside the picture, with the surface from beside it."""
    for crack in result.measure():
        for line in (line[::turn] for line in crack.trace.lines for turn in (1, -1)):
            is_free = (np.abs(crack.trace.points[:, :2] - line[0, :2]).max(axis=1) < 0.1).sum() == 1
            tip = resampled(line, 1)[: length + 1]
            is_inside = (tip[:, :2] > 35).all() and (tip[:, :2] < np.array(image.shape[1::-1]) - 35).all()
            if is_free and is_inside and len(line) > 9 and crack.width_mean_px < 8:
                hole = cv2.polylines(
                    np.zeros(image.shape[:2], np.uint8), [np.int32(tip[:, :2])], False, 1, int(tip[:, 2].max()) + 6
                )
                along = (tip[-1, :2] - tip[0, :2]) / length
                hole[(np.indices(hole.shape).T[..., ::-1].transpose(1, 0, 2) - tip[-1, :2]) @ along > 0] = 0
                beside = np.roll(image, np.int32(24 * along * [1, -1]), (0, 1))
                share = cv2.GaussianBlur(hole.astype(np.float32), (0, 0), 0.8)[..., None]
                return np.uint8(image * (1 - share) + beside * share), crack
    return None


def narrower(image, result):
    """Squeeze a crack, so that the photograph itself shows it 30% wider, and at least 0.5 px."""
    cracks = [crack for crack in result.measure() if 1.7 < crack.width_mean_px < 15 and crack.length_px > 100]
    if not cracks:
        return None
    crack = max(cracks, key=lambda crack: crack.length_px)
    line = cv2.polylines(
        np.ones(image.shape[:2], np.uint8), [np.int32(np.rint(each)) for each in crack.centerline], False, 0
    )
    distance, nearest = cv2.distanceTransformWithLabels(line, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    places = np.indices(line.shape)[::-1].transpose(1, 2, 0).astype(np.float32)
    away = cv2.GaussianBlur(places - places[line == 0][nearest - 1], (0, 0), 0.7)
    factor = max(1.3, crack.width_mean_px / (crack.width_mean_px - 0.5))
    fading = np.clip(2 - distance / (crack.width_max_px + 3), 0, 1)[..., None]
    return cv2.remap(image, places + away * np.float32(factor - 1) * fading, None, cv2.INTER_CUBIC), crack


def retake(image, rng):
    size = np.array(image.shape[1::-1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inward = (1 - 2 * corners) * rng.uniform(0, 0.045, (4, 2)) * size
    return photographed(
        image, corners * (size - 1) + inward, (size * rng.uniform(0.85, 1.05)).astype(int).tolist(), rng
    )


def change(folder, scratch, model, most=60):
    predictor, rng = Predictor(*model[1:]), np.random.default_rng(0)
    photographs = list({path.stem.split("-")[0]: path for path in list_images(folder)}.values())
    kinds = {"unchanged": lambda image, result: (image, None), "longer": without_tip, "wider": narrower}
    for path in photographs[:: max(len(photographs) // most, 1)][:most]:
        result = predictor.predict(path)
        write_image(scratch / "after" / path.name, retake(result.image, rng))
        for kind, earlier in kinds.items():
            if made := earlier(result.image, result):
                write_image(scratch / kind / path.name, retake(made[0], rng))
    after = predict(scratch / "after", scratch / "after-out", *model)
    for kind in kinds:
        rows = predict(scratch / kind, scratch / f"{kind}-out", *model).compare(after, scratch / f"{kind}-changes").rows
        if kind == "unchanged":
            compared = [row["change"] for row in rows if row["change"] != "not seen"]
            wrong = [each for each in compared if each != kind]
            print(
                f"no change: {len(wrong)} of {len(compared)} cracks called changed {wrong}; "
                f"{len(rows) - len(compared)} not seen"
            )
        else:
            names = {path.name for path in list_images(scratch / kind)}
            found = {row["after_image"] for row in rows if kind in row["change"]} & names
            print(f"{kind}: found in {len(found)} of {len(names)} pictures")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["count", "video", "change"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        paths = arguments.paths if arguments.check == "count" else arguments.paths[0]
        model = ["--model", arguments.model] if arguments.model else []
        globals()[arguments.check](paths, arguments.keep or Path(scratch), model)
