"""Compare ConvMuon with AdamW on DeepCrack's validation pictures, after the same number of steps.

python benchmarks/optimizers.py

AdamW gets three learning rates, and ConvMuon only its config's own. It takes about half an hour on one core.
"""

from pathlib import Path

from mmcrack.apis.table import Plan, run_table

OUT, STEPS = Path("work_dirs", "optimizers"), 300
TRIALS = [("ConvMuon", 1.5e-3), ("AdamW", 5e-4), ("AdamW", 1.5e-3), ("AdamW", 4e-3)]

print("| optimiser | learning rate | pooled F1 | pooled ODS |\n| --- | ---: | ---: | ---: |")
for optimizer, rate in TRIALS:
    options = {"optim_wrapper.optimizer.type": optimizer, "optim_wrapper.optimizer.lr": rate}
    plan = Plan(OUT / f"{optimizer}-{rate}", seeds=(0, 1), steps=STEPS, split="val", amp=True, options=options)
    [row] = run_table(["scrwkv_4l_short_deepcrack"], plan)
    scores = [f"{row[key]:.3f} ± {row[f'{key} std']:.3f}" for key in ("pooled/f1", "pooled/ods")]
    print(f"| {optimizer} | {rate} | {' | '.join(scores)} |", flush=True)
