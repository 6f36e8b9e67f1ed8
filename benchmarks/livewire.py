"""Trace each labelled, unbranched crack of DeepCrack from its two ends, as the review's Draw tool does.

python benchmarks/livewire.py [trainval | test]
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from mmcrack import Predictor, measure_mask
from mmcrack.datasets.layouts import find_pairs
from mmcrack.images import read_image
from mmcrack.inspection.pixels import open_pixels
from mmcrack.inspection.records import View
from mmcrack.labels import read_mask
from mmcrack.measure.paths import resampled
from mmcrack.review.livewire import follow_crack

model, shares = Predictor("fast").model, []
for picture, mask in find_pairs("DeepCrack", Path("data/DeepCrack"), sys.argv[1] if sys.argv[1:] else "trainval"):
    image, label = read_image(picture), read_mask(mask)
    view = View("", "", "", "", *label.shape[::-1], label.size)
    distance = cv2.distanceTransform((~label).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    for crack in measure_mask(label):
        ends = crack.centerline[0][[0, -1]]
        if crack.branches == 1 and np.hypot(*(ends[0] - ends[1])) >= 30:
            with open_pixels(Path(), view, image) as read:
                line = follow_crack(read, view, ends, np.full(2, 3), model).lines[0]
            x, y = np.rint(resampled(line, 1)[:, :2]).astype(int).T
            shares.append(np.mean(distance[y, x] <= 3))
print(f"{np.mean(np.array(shares) >= 0.9):.1%} of {len(shares)} lines are within 3 px for 90% of their length")
