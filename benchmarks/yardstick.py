"""The unit of CPU time, and ways to take timings."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_MATMUL = """
import time, torch
a, times = torch.randn(2048, 2048), []
for _ in range(12):
    start = time.perf_counter(); a @ a; times.append(time.perf_counter() - start)
print(min(times))
"""
MMCRACK = str(Path(sys.executable).with_name("mmcrack"))


class Cost(NamedTuple):
    seconds: float
    gigabytes: float | None = None  # at the peak


def yardstick():
    """The best time of a 2048 x 2048 x 2048 float32 torch.matmul, in a process of its own."""
    return float(subprocess.run([sys.executable, "-c", _MATMUL], capture_output=True, check=True).stdout)


def best_of(count, function):
    times = []
    for _ in range(count):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return Cost(min(times))


def run_process(*command):
    """Seconds and peak gigabytes of a command, start-up included. Linux only."""
    # A child's peak starts from its parent's, so a small launcher stands between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", launcher, *map(os.fspath, command)], stdout=subprocess.PIPE, check=True
    )
    return Cost(*map(float, done.stdout.split()))
