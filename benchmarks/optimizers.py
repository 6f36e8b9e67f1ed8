"""Compare ConvMuon with AdamW on DeepCrack's validation pictures, after the same number of steps.

python benchmarks/optimizers.py [NETWORK ...]

AdamW gets three learning rates, and ConvMuon only the usual one. It takes about 40 minutes on one core.
"""

import sys
from pathlib import Path

from mmcrack.apis.table import Plan, run_table

OUT, STEPS = Path("work_dirs", "optimizers"), 300
TRIALS = [("ConvMuon", 1.5e-3), ("AdamW", 5e-4), ("AdamW", 1.5e-3), ("AdamW", 4e-3)]
NETWORKS = {
    "scrwkv": ("scrwkv_4l_short_deepcrack", {}),
    "small": ("edge_finetune", {"load_from": None, "export_when_trained": False, "model.backbone.pretrained": True}),
}

print("| network | optimiser | learning rate | pooled F1 | pooled ODS |\n| --- | --- | ---: | ---: | ---: |")
for network in sys.argv[1:] or NETWORKS:
    config, own_options = NETWORKS[network]
    for optimizer, rate in TRIALS:
        options = own_options | {"optim_wrapper.optimizer.type": optimizer, "optim_wrapper.optimizer.lr": rate}
        out = OUT / f"{network}-{optimizer}-{rate}"
        plan = Plan(out, seeds=(0, 1), data="DeepCrack", steps=STEPS, split="val", amp=True, options=options)
        [row] = run_table([config], plan)
        scores = [f"{row[key]:.3f} ± {row[f'{key} std']:.3f}" for key in ("pooled/f1", "pooled/ods")]
        print(f"| {network} | {optimizer} | {rate} | {' | '.join(scores)} |", flush=True)
