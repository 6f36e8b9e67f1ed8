"""Fit the three weights that turn a crack's evidence into its confidence, for `export.calibration` in a config.

python benchmarks/calibrate.py open

It uses the validation parts of the labelled judging sets and of the crack-free ones, which no bundled model trained on.
Each set counts the same, however many pictures it has.
"""

import argparse

import numpy as np
from field_sets import CRACK_FREE, LABELLED, judging_set
from scipy.optimize import minimize

from mmcrack import Predictor
from mmcrack.inference.masking import find_candidates
from mmcrack.synthetic.canvas import grow


def examples(image, label, probability, threshold):
    """A row for each candidate: its evidence, and whether most of it lies on a labelled crack."""
    found = find_candidates(probability, image, threshold)
    on_label = np.bincount(found.crack, grow(label, 4).ravel()[found.places]) / np.bincount(found.crack)
    return np.column_stack([found.evidence, on_label > 0.5])


def fit(sets):
    """Logistic regression."""
    rows = np.concatenate([row for each in sets for row in each])
    weights = np.concatenate([np.full(len(row), 1 / len(each)) for each in sets for row in each])
    signs = 1 - 2 * rows[:, 3]
    return minimize(lambda w: weights @ np.logaddexp(0, signs * (rows[:, :3] @ w)), np.zeros(3)).x


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    predictor, sets = Predictor(parser.parse_args().model), []
    for name in LABELLED + CRACK_FREE:
        pictures = (load() for _, load in judging_set(name, "val"))
        sets.append(
            [
                examples(image, label, predictor.predict(image).probability, predictor.threshold)
                for image, label in pictures
            ]
        )
    print(f"calibration={tuple(fit(sets).round(2).tolist())}")
