"""Score exported models as users run them, through `Predictor`, on the public sets under data/.

python benchmarks/accuracy.py general open --split test
"""

import argparse
from pathlib import Path

import numpy as np

from mmcrack import Predictor
from mmcrack.datasets.sources import list_samples
from mmcrack.scoring import count_image, summarize

SETS = ["DeepCrack", "CrackLS315", "CrackMap", "CrackSC", "crack-seg", "Ozgenel/Negative", "Ozgenel/Positive"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="+")
parser.add_argument("--split", default="val", choices=["val", "test"])
parser.add_argument("--sets", nargs="+", default=SETS)
parser.add_argument("--threshold", type=float)
arguments = parser.parse_args()

for model in arguments.models:
    predictor = Predictor(model, arguments.threshold)
    print(f"{model}, {arguments.split} split")
    for name in arguments.sets:
        if (name, arguments.split) == ("crack-seg", "val"):  # it has none
            continue
        samples = [load() for load in list_samples(name, Path("data"), arguments.split)]
        masks = [predictor.predict(image).mask for image, _ in samples]
        if name.startswith("Ozgenel"):
            figures = f"{sum(mask.any() for mask in masks)} marked"
        else:
            pairs = zip(masks, samples, strict=True)
            scores = summarize([count_image(name, mask * np.uint8(255), label) for mask, (_, label) in pairs])
            pooled = "  ".join(f"{key} {scores['pooled'][key]:.4f}" for key in ("precision", "recall", "f1"))
            figures = f"{pooled}  tolerant {scores['tolerant']['f1']:.3f}  clIoU {scores['centerline']['cl_iou']:.3f}"
        print(f"  {name:<17}{len(samples):>4} images  {figures}")
