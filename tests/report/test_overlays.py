import numpy as np

from mmcrack import measure_mask
from mmcrack.measure.width_classes import WidthClasses
from mmcrack.report.overlays import draw_cracks


def test_each_stretch_has_the_colour_of_its_own_width():
    mask = np.zeros((80, 600), bool)
    mask[32:48, 10:300] = mask[38:42, 300:590] = True
    classes = WidthClasses.of("px")
    overlay = draw_cracks(np.zeros((80, 600, 3), np.uint8), measure_mask(mask), classes)
    assert overlay[40, [100, 500]].tolist() == [classes.colours[3], classes.colours[1]]
