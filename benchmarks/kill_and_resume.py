"""Kill a run at 20 random moments, every other one inside a save, and compare its end with an unbroken run's."""

import multiprocessing
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import torch

from mmcrack.apis.config import load_config
from mmcrack.apis.train import train
from mmcrack.engine.checkpoints import latest_checkpoint, read_checkpoint
from mmcrack.synthetic.scenes import write_dataset

STEPS, KILLS = 160, 20
OPTIONS = {
    "train_cfg": dict(max_iters=STEPS, val_interval=8),
    "train_dataloader.batch_size": 2,
    "default_hooks.checkpoint.interval": 2,
    "export_when_trained": False,
    "log_level": "ERROR",
}


def start(root, work):
    """Forked, so that the kills fall on training and not on imports."""
    cfg = load_config("edge_finetune", OPTIONS | dict(work_dir=str(work)), root)
    process = multiprocessing.get_context("fork").Process(target=train, args=(cfg, True))
    process.start()
    return process


torch.set_num_threads(1)
random.seed(0)
with tempfile.TemporaryDirectory() as scratch:
    root, whole, broken = (Path(scratch, name) for name in ("data", "whole", "broken"))
    write_dataset(root, (96, 96), 8, 2, 2)
    start(root, whole).join()
    in_save = 0
    for kill in range(KILLS):
        before, leftovers = latest_checkpoint(broken), set(broken.glob(".partial*.pth"))
        process = start(root, broken)
        while kill % 5 and latest_checkpoint(broken) == before and process.is_alive():
            time.sleep(0.005)
        time.sleep(random.uniform(0, 0.4))
        while kill % 2 and not set(broken.glob(".partial*.pth")) - leftovers and process.is_alive():
            os.sched_yield()
        if not process.is_alive():
            sys.exit(f"Start {kill + 1} ended by itself, with status {process.exitcode}.")
        process.kill()
        process.join()
        in_save += bool(set(broken.glob(".partial*.pth")) - leftovers)
    start(root, broken).join()
    for name in (f"iter_{STEPS}.pth", "best.pth"):
        first, second = (read_checkpoint(folder / name)["state_dict"] for folder in (whole, broken))
        if not all(torch.equal(first[key], second[key]) for key in first):
            sys.exit(f"{name} differs from the unbroken run's.")
    print(f"Resumed after all {KILLS} kills, {in_save} of them inside a save. The last and best weights are identical.")
