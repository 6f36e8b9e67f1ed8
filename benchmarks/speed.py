"""Time every feature as users call it, and print Markdown tables. Run it on an idle machine, from the top folder.

python benchmarks/speed.py [PART ...]

Inputs are generated into work_dirs/speed, and kept for the next run.
"""

import argparse
import sys

import speed_field
import speed_review
import speed_rival
import speed_training
from yardstick import yardstick

PARTS = speed_field.PARTS | speed_review.PARTS | speed_rival.PARTS | speed_training.PARTS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part called {unknown.pop()}")
rows, unit = [], yardstick()
for part in arguments.parts or PARTS:
    for row in PARTS[part]():
        print(*row, file=sys.stderr)
        rows.append(row)
    unit = min(unit, yardstick())  # one slow moment would flatter every row


def cells(cost):
    return [f"{cost.seconds:.3g}", f"{cost.seconds / unit:.3g}", f"{cost.gigabytes:.2f}" if cost.gigabytes else ""]


print(f"One yardstick is {unit:.4f} s.\n")
print("| what | seconds | yardsticks | GB | ten times the size: seconds | yardsticks | GB | growth of time |")
print("| --- |" + " ---: |" * 7)
for what, cost, *larger in rows:
    grown = [*cells(larger[0]), f"{larger[0].seconds / cost.seconds:.1f}"] if larger else [""] * 4
    print(f"| {' | '.join([what, *cells(cost), *grown])} |")
