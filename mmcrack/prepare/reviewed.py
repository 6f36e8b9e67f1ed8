"""The reviewed pictures of an inspection, as labels."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mmcrack.errors import InputError
from mmcrack.inspection.inspection import Inspection
from mmcrack.inspection.pictures import Picture
from mmcrack.labels import read_mask
from mmcrack.labels.shapes import Annotation, Shape
from mmcrack.measure.trace import Trace, runs

_LABEL_MARGIN_PX = 1.5  # the models learn masks a little wider than the dark line


def read_reviewed(folder: Path) -> tuple[list[Annotation], list[Path], list[list[Path]]]:
    """Read a reviewed inspection.

    Returns the labels, the pictures not yet reviewed, and the pairs of pictures that overlap.
    Rasters are left out, since the folder holds only an overview of them.
    """
    inspection = Inspection(folder)
    inspection.measure_repainted()
    findings = inspection.findings
    pictures = [each for each in findings.pictures if not each.view.grid and each.view.mask_origin != "alone"]
    path = {picture.view.key: folder / picture.view.files["picture"] for picture in pictures}
    reviewed = [picture for picture in pictures if picture.is_reviewed]
    if not reviewed:
        raise InputError(f"No photograph in {folder} is reviewed yet. Pass some with `mmcrack review` first.")
    annotations = [
        Annotation(
            path[picture.view.key],
            folder,
            [Shape("crack", "bitmap", bitmap=partial(corrected_mask, folder, picture))] if picture.findings else [],
            (picture.view.width, picture.view.height),
        )
        for picture in reviewed
    ]
    overlapping = [[path[o.first], path[o.second]] for o in findings.overlaps if {o.first, o.second} <= path.keys()]
    return annotations, [path[each.view.key] for each in pictures if not each.is_reviewed], overlapping


def corrected_mask(folder: Path, picture: Picture) -> np.ndarray:
    """Make a picture's label: the model's mask along each crack that was kept, and a stroke wherever that has none."""
    shape, traces = (picture.view.height, picture.view.width), [finding.edit.trace for finding in picture.findings]
    mask = folder / picture.view.files.get("mask", "")
    found = read_mask(mask) & _strokes(shape, traces, 2.5, 10) if mask.is_file() else np.zeros(shape, bool)
    return found | _strokes(shape, traces, 1, _LABEL_MARGIN_PX, found)


def _strokes(
    shape: tuple[int, int], traces: list[Trace], factor: float, margin: float, done: np.ndarray | None = None
) -> np.ndarray:
    """Draw the traces `factor` times as wide and with a margin. Stretches that lie on the mask `done` are left out."""
    drawn = np.zeros(shape, np.uint8)
    for trace in traces:
        thickness = np.rint(trace.middles[:, 2] * factor + margin - 1).clip(1).astype(int)
        if done is not None:
            x, y = np.rint(trace.middles[:, :2]).clip(0, np.array(shape[::-1]) - 1).astype(int).T
            thickness[done[y, x]] = 0
        for width, points in runs(trace, thickness):
            if width:
                cv2.polylines(drawn, [np.rint(points[:, :2]).astype(np.int32)], False, (1,), max(width, 2))
    return drawn.view(bool)
