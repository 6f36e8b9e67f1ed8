"""YOLO segmentation labels: a line for each polygon, `class x1 y1 x2 y2 ...`, in fractions of the picture."""

from pathlib import Path

import cv2
import numpy as np


def read_yolo_mask(path: Path, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for line in filter(str.strip, path.read_text().splitlines()):
        points = np.array(line.split()[1:], float).reshape(-1, 2) * shape[::-1] - 0.5
        cv2.fillPoly(mask, [np.rint(points * 16).astype(np.int32)], (1,), shift=4)
    return mask > 0
