"""The training scenes of the field models: real pictures, with every kind of crack and clutter painted on."""

from typing import TypeVar

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from mmcrack.datasets.augmentations import seeded_generator
from mmcrack.datasets.transforms import RandomCrackCrop
from mmcrack.synthetic import clutter, crack_shapes, surfaces
from mmcrack.synthetic.canvas import Canvas
from mmcrack.synthetic.weathered_cracks import paint_cracks, transplant_crack

Choice = TypeVar("Choice")

# For each kind of painted crack: its course, its least and greatest width in pixels, and the least darkness.
_CRACKS = {
    "hairline": (crack_shapes.branching, 0.6, 1.8, 0.0),
    "rough": (crack_shapes.branching, 1.5, 9, 0.0),
    "wide": (crack_shapes.branching, 9, 70, 0.55),
    "smooth": (crack_shapes.winding, 0.9, 12, 0.0),
    "straight": (crack_shapes.straight, 5, 18, 0.75),
    "shattered": (crack_shapes.shattered, 0.8, 4, 0.0),
    "network": (crack_shapes.network, 0.9, 7, 0.3),
    "joint": (crack_shapes.along_joints, 3.5, 13, 0.75),
}
# Thin dark curves are left out, since only real photographs can teach how a cable differs from a crack.
_CLUTTER = {
    clutter.add_joints: 4,
    clutter.add_worn_joint: 6,
    clutter.add_spall: 2.5,
    clutter.add_runs: 2.5,
    clutter.add_band: 1.5,
    clutter.add_stains: 3,
    clutter.add_streaks: 2,
    clutter.add_pores: 2,
    clutter.add_writing: 0.7,
    clutter.add_plants: 1,
    clutter.add_marker: 0.4,
    clutter.add_graffiti: 3,
    clutter.add_shadow: 2.5,
    clutter.add_grooves: 1.5,
    clutter.add_moss: 1.2,
}


@TRANSFORMS.register_module()
class PaintFieldScene(BaseTransform):
    """Paints on a square crop from `MixedCrackDataset`.

    The sample's `paint` entry gives the chance of each step: `tiles`, `masonry`, `relief`, `second_material`, `crack`
    and `clutter`. With `walls_only`, cracks are kept to the plain parts of the picture.

    Args:
        kinds: how often each kind of crack is painted. They are the keys of `_CRACKS`, and `real` for a crack that
            is moved here from another photograph.
    """

    def __init__(self, kinds: dict[str, float]) -> None:
        self.kinds = kinds

    def transform(self, results: dict) -> dict:
        canvas = Canvas(_rgb(results).astype(np.float32), results["gt_seg_map"].copy(), seeded_generator())
        chances, kinds = results["paint"], self.kinds

        def is_due(step: str) -> bool:
            return canvas.chance(chances.get(step, 0))

        if is_due("tiles"):
            surfaces.add_tiles(canvas)
            kinds = kinds | dict(shattered=0.6 * sum(kinds.values()), joint=0, wide=0)
        elif is_due("masonry"):
            surfaces.add_masonry(canvas, cracked=canvas.chance(0.25), rough=canvas.chance(0.7))
            kinds = kinds | dict(straight=0.2 * sum(kinds.values()))  # brickwork often parts along a straight line
        if is_due("relief"):
            surfaces.add_relief(canvas)
        if is_due("second_material"):
            other = RandomCrackCrop(len(canvas.label))(results["draw"]("surface"))
            boundary = surfaces.add_second_material(canvas, _rgb(other))
            if canvas.chance(0.25):
                paint_cracks(canvas, [boundary], canvas.log_uniform(5, 20), boldness=0.75)
        if chances.get("walls_only"):
            canvas.wall = surfaces.find_wall(canvas)
        # Half of the clutter goes on first, so that cracks are also seen to run through paint and stains.
        self._add_clutter(canvas, chances)
        for _ in range(is_due("crack") * (1 + canvas.chance(0.35))):
            if (kind := _choose(canvas, kinds)) == "real":
                donor = results["draw"]("cracks")
                transplant_crack(canvas, _rgb(donor), donor["gt_seg_map"])
            else:
                shape, narrowest, widest, boldness = _CRACKS[kind]
                paint_cracks(canvas, shape(canvas), canvas.log_uniform(narrowest, widest), boldness)
        self._add_clutter(canvas, chances)
        return results | dict(img=cv2.cvtColor(canvas.pixels(), cv2.COLOR_RGB2BGR), gt_seg_map=canvas.label)

    def _add_clutter(self, canvas: Canvas, chances: dict) -> None:
        if canvas.chance(chances.get("clutter", 0)):
            _choose(canvas, _CLUTTER)(canvas)


def _rgb(sample: dict) -> np.ndarray:
    return cv2.cvtColor(sample["img"], cv2.COLOR_BGR2RGB)


def _choose(canvas: Canvas, weights: dict[Choice, float]) -> Choice:
    shares = np.array(list(weights.values()))
    return list(weights)[canvas.rng.choice(len(shares), p=shares / shares.sum())]
