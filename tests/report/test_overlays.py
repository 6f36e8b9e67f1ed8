import numpy as np
from mmcrack.report.width_classes import WidthClasses

from mmcrack import measure_mask
from mmcrack.report.overlays import draw_overlay


def test_a_crack_has_its_own_colour_though_its_centre_line_starts_in_a_pinhole():
    mask = np.zeros((80, 200), bool)
    mask[10:40, 10:190] = mask[60:62, 10:190] = True
    x, y = measure_mask(mask)[0].pixel
    mask[y, x] = False
    classes = WidthClasses.of("px")
    overlay = draw_overlay(np.zeros((80, 200, 3), np.uint8), measure_mask(mask), classes, mask, numbered=False)
    assert np.abs(overlay[[15, 60], 100] - 0.85 * classes.colours[[-1, 0]]).max() <= 1
