"""Score a model as users run it, through `Predictor`, on every judging set under data/, and draw its worst pictures.

python benchmarks/field_accuracy.py open                 # the parts that may steer a recipe
python benchmarks/field_accuracy.py open --split test    # once, at the end

On the sheets, green is found, blue is missed, and red is a false mark. Each row is one set.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from field_sets import CRACK_FREE, LABELLED, judging_set
from skimage.morphology import skeletonize

from mmcrack import Predictor
from mmcrack.images import write_image
from mmcrack.scoring import count_image, summarize
from mmcrack.synthetic.canvas import grow

CELL_PX, WORST = 320, 6


def errors(mask, label, is_loose):
    """The label's centre line and what is missed of it; ours and what is false of it. Loose outlines get more room."""
    truth, ours = skeletonize(label), skeletonize(mask)
    return truth, truth & ~grow(ours, 8 if is_loose else 4), ours, ours & ~grow(label if is_loose else truth, 4)


def cell(title, image, missed, ours, false):
    zoom = CELL_PX / max(image.shape[:2])
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)[:CELL_PX, :CELL_PX]
    for line, colour in ((ours, (0, 255, 0)), (missed, (0, 90, 255)), (false, (255, 0, 0))):
        y, x = (np.array(np.nonzero(line)) * zoom).astype(int)
        small[y.clip(max=len(small) - 1), (x + 2).clip(max=small.shape[1] - 1)] = colour  # beside the crack, not on it
    small = np.pad(small, ((0, CELL_PX - small.shape[0]), (0, CELL_PX - small.shape[1]), (0, 0)))
    return cv2.putText(small, title[-30:], (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 0), 1, cv2.LINE_AA)


def sheet_row(cells, sizes):
    worst = [cells[index] for index in np.argsort(-sizes)[:WORST] if sizes[index]]
    return np.hstack(worst + [np.zeros((CELL_PX, CELL_PX, 3), np.uint8)] * (WORST - len(worst)))


def judge(predictor, name, split):
    """Print one set's figures. Returns its rows of the two sheets, and each crack's confidence and truth."""
    counts, lengths, cells, rows, cracks = [], [], [], [], []
    for title, load in judging_set(name, split):
        image, label = load()
        result = predictor.predict(image)
        lines = errors(result.mask, label, name == "PhiNet")
        counts.append(count_image(title, result.mask * np.uint8(255), label))
        lengths.append([line.sum() for line in lines])
        cells.append(cell(title, image, *lines[1:]))
        count, pieces = cv2.connectedComponents(result.mask.view(np.uint8))
        rows.append(count - 1)
        near = grow(label, 4)
        cracks += [
            (result.confidence[pieces == n].max() / 255, near[pieces == n].mean() > 0.5) for n in range(1, count)
        ]
    lengths, scores = np.array(lengths), summarize(counts)
    truth, missed, ours, false = lengths.sum(axis=0)
    if name in CRACK_FREE:
        figures = f"{np.count_nonzero(rows)} marked, {np.mean(np.array(rows) > 0):.1%}"
    else:
        figures = (
            f"clIoU {scores['centerline']['cl_iou']:.3f}  F1 {scores['pooled']['f1']:.3f}  "
            f"line recall {1 - missed / truth:.3f}  precision {1 - false / max(ours, 1):.3f}  rows {np.median(rows):g}"
        )
    print(f"{name:<20}{len(rows):>5} pictures  {figures}", flush=True)
    return sheet_row(cells, lengths[:, 1]), sheet_row(cells, lengths[:, 3]), cracks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--split", default="val", choices=["val", "rest", "test"])
    parser.add_argument("--sets", nargs="+", default=LABELLED + CRACK_FREE)
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("work_dirs/field_accuracy"))
    arguments = parser.parse_args()

    predictor = Predictor(arguments.model, arguments.threshold, arguments.threads)
    misses, false_marks, cracks = zip(
        *(judge(predictor, name, arguments.split) for name in arguments.sets), strict=True
    )
    confidence, is_real = np.array([crack for each in cracks for crack in each]).reshape(-1, 2).T
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1)):
        if (chosen := (confidence > low) & (confidence <= high)).any():
            print(
                f"confidence {confidence[chosen].mean():.2f}: {is_real[chosen].mean():.0%} of {chosen.sum()} are real"
            )
    for title, sheet in (("misses", misses), ("false_marks", false_marks)):
        write_image(arguments.out / f"{title}.png", np.vstack([row for row in sheet if row.any()] or sheet))
    print(f"The worst pictures are in {arguments.out}.")
