"""Draws the 40 tasks of Czyż, Grabowski, Vogt, Beerenwinkel and Marx, "Beyond Normal" (2023).

It runs in an environment of its own, which `samples.py` makes. The argument is a folder.
"""

import importlib
import sys
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    tasks = importlib.import_module("bmi").benchmark.BENCHMARK_TASKS
    for name, task in tasks.items():
        x, y = zip(*(task.sample(10_000, seed=seed) for seed in range(5)), strict=True)
        np.savez(Path(sys.argv[1]) / f"{name}.npz", x=x, y=y, truth=task.mutual_information)
