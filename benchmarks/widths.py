"""Check widths against real cracks, and check that the greatest width repeats when a wall is photographed again.

python benchmarks/widths.py profiles data/widths/profiles.csv [--fit]
python benchmarks/widths.py retakes data/DeepCrack/train_img

The profiles are Benz and Rodehorst's (MVA 2021). Each is drawn out into a straight line, with a mask that is a pixel
wider on each side than its width at half depth.
"""

import argparse
import csv
import itertools
from pathlib import Path

import cv2
import numpy as np

from mmcrack import Predictor, measure_mask
from mmcrack.images import list_images, read_image
from mmcrack.measure import widths


def drawn_out(row):
    profile = np.array(row["intensities"].split(), float)
    middle = len(profile) // 2
    low = high = middle - 4 + profile[middle - 4 : middle + 5].argmin()
    half = (np.median(profile) + profile[low]) / 2
    while low > 1 and profile[low - 1] < half:
        low -= 1
    while high < len(profile) - 2 and profile[high + 1] < half:
        high += 1
    mask = np.zeros((120, len(profile) + 40), bool)
    mask[10:-10, low + 19 : high + 22] = True
    return mask, np.tile(np.pad(profile, 20, "edge").round().astype(np.uint8)[None, :, None], (120, 1, 3))


def profiles(path, fit):
    rows = list(csv.DictReader(path.open()))
    pictures, site = [drawn_out(row) for row in rows], np.array([row["site"] for row in rows])
    true, scale = (np.array([float(row[key]) for row in rows]) for key in ("width_mm", "mm_per_px"))

    def measured():
        cracks = [measure_mask(*picture, each)[0] for picture, each in zip(pictures, scale, strict=True)]
        return np.array([(crack.width_mean_mm, crack.width_uncertainty_mm) for crack in cracks]).T

    read, uncertainty = measured()
    error = np.abs(read - true)
    parts = {"all": true > 0, "under 1 px": true < scale, "3 px and over": true >= 3 * scale}
    for name, part in (parts | {name: site == name for name in sorted(set(site))}).items():
        within = np.mean(error[part] <= uncertainty[part])
        print(f"{name:<14}{part.sum():>4} profiles  error {error[part].mean():.3f} mm  {within:.0%} within its ±")
    if fit:
        errors = {}
        for constants in itertools.product([0.74, 0.78, 0.82, 0.86, 0.9, 0.94], [2.4, 2.6, 2.8, 3.0]):
            widths.INSIDE_DARKNESS, widths.BLUR_WIDTH_PX = constants
            errors[constants] = np.abs(measured()[0] - true)
        print("best on all sites:", min(errors, key=lambda constants: errors[constants].mean()))
        for name in sorted(set(site)):
            best = min(errors, key=lambda constants: errors[constants][site != name].mean())
            error[site == name] = errors[best][site == name]
            print(f"without {name}: {best}, and {error[site == name].mean():.3f} mm on it")
        print(f"each site left out in turn: {error.mean():.3f} mm")


def retake(image, rng):
    """The same view turned a few degrees, relit, with noise and compression."""
    turn = cv2.getRotationMatrix2D(np.array(image.shape[1::-1]) / 2, rng.uniform(-4, 4), 1)
    turned = cv2.warpAffine(image, turn, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    relit = 255 * (turned / 255) ** rng.uniform(0.92, 1.08) * rng.uniform(0.85, 1.05) + rng.normal(0, 3, image.shape)
    return cv2.imdecode(cv2.imencode(".jpg", relit.clip(0, 255).astype(np.uint8))[1], cv2.IMREAD_COLOR)


def retakes(folder, model, count=40, takes=5):
    predictor, rng, ranges = Predictor(model), np.random.default_rng(0), []
    paths = list_images(folder)
    for path in paths[:: max(len(paths) // count, 1)][:count]:
        image = read_image(path)
        found = [predictor.predict(retake(image, rng)).measure() for _ in range(takes)]
        greatest = [cracks[0].width_max_px if cracks else 0 for cracks in found]
        if any(greatest):
            ranges.append(np.ptp(greatest) / np.mean(greatest))
    steady = np.mean(np.array(ranges) < 0.1)
    print(f"{len(ranges)} pictures, {takes} takes: median range {np.median(ranges):.1%}, under 10% for {steady:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["profiles", "retakes"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--fit", action="store_true", help="fit the two constants, leaving each site out in turn")
    parser.add_argument("--model", default="open")
    arguments = parser.parse_args()
    if arguments.check == "profiles":
        profiles(arguments.path, arguments.fit)
    else:
        retakes(arguments.path, arguments.model)
