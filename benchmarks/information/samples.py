"""`sample_information` on public tasks, on independent columns, on an epidemic, and at scale.

Arguments: the parts to run, of "public", "independent", "epidemic" and "scaling". By default all.
"""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_selection import mutual_info_regression

from support import harness
from support.harness import Array

# The tasks' package asks for older versions of these than still install, so they come after it.
GENERATOR = ["benchmark-mi==0.1.3"]
OVERRIDES = [
    "jax==0.4.23",
    "jaxlib==0.4.23",
    "scipy<1.12",
    "equinox==0.11.3",
    "optax==0.1.9",
    "chex==0.1.85",
    "tensorflow-probability==0.23.0",
]


class Estimate(NamedTuple):
    value: float
    standard_error: float
    lower: float
    poor_fit: float
    seconds: float
    megabytes: float


def estimate(x: Array, y: Array, seed: int) -> Estimate:
    harness.save("x", x)
    harness.save("y", y)
    return Estimate(*map(float, harness.run("bench_information_samples", str(seed)).split()))


def public_tasks() -> list[Path]:
    folder = harness.BUILD / "beyond_normal"
    python = folder / "environment" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        for packages in (GENERATOR, OVERRIDES):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    if len(list(folder.glob("*.npz"))) < 40:
        subprocess.run([python, Path(__file__).with_name("beyond_normal.py"), folder], check=True)
    return sorted(folder.glob("*.npz"))


def public() -> None:
    """Five seeds of each task. The peer takes one column on each side."""
    rows = []
    for count in (10_000, 1000):
        found: dict[str, list[list[float]]] = {"All 40": [], "Spirals": [], "1 + 1 columns": []}
        peer = []
        for path in public_tasks():
            task = np.load(path)
            truth = float(task["truth"])
            for seed, (x, y) in enumerate(
                zip(task["x"][:, :count], task["y"][:, :count], strict=True)
            ):
                own = estimate(x, y, seed)
                result = [abs(own.value - truth), own.seconds, own.lower > truth, own.poor_fit]
                found["All 40"].append(result)
                if path.name.startswith("spiral"):
                    found["Spirals"].append(result)
                if x.shape[1] + y.shape[1] == 2:
                    found["1 + 1 columns"].append(result)
                    start = time.perf_counter()
                    value = mutual_info_regression(x, y[:, 0], random_state=seed)[0]
                    peer.append([abs(value - truth), time.perf_counter() - start])
        rows += [[count, name, *np.mean(results, axis=0)] for name, results in found.items()]
        rows.append([count, "The same by scikit-learn", *np.mean(peer, axis=0), "", ""])
    header = ["Rows", "Tasks", "Mean absolute error", "Seconds", "`lower` too high", "Poor fits"]
    harness.print_table(header, rows)


def independent() -> None:
    rng = np.random.default_rng(0)

    def draw(kind: str, columns: int) -> Array:
        shape = (10_000, columns)
        if kind == "Counts with ties":
            return rng.poisson(rng.uniform(0.3, 20, columns), shape).astype(float)
        normal = rng.normal(size=shape)
        return normal / np.abs(rng.normal(size=(10_000, 1))) if kind == "Cauchy" else normal

    rows = []
    for kind in ("Normal", "Cauchy", "Counts with ties"):
        for columns, seeds in ((1, 20), (3, 10), (50, 5)):
            found = [
                estimate(draw(kind, columns), draw(kind, columns), seed) for seed in range(seeds)
            ]
            exceeded = f"{sum(one.lower > 0 for one in found)} of {seeds}"
            rows.append([kind, columns, max(one.value for one in found), exceeded])
    harness.print_table(["Values", "Columns a side", "Greatest value", "`lower` above 0"], rows)


def epidemic() -> None:
    print(harness.run("bench_planning_epidemic"))


def scaling() -> None:
    rng = np.random.default_rng(0)
    rows = []
    for count in (10_000, 100_000, 1_000_000):
        x = rng.normal(size=(count, 2))
        own = estimate(x, np.sin(2 * x) + 0.3 * rng.normal(size=x.shape), 0)
        rows.append([count, own.value, own.lower, own.seconds, own.megabytes])
    harness.print_table(["Rows", "Value", "Lower", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    for part in (public, independent, epidemic, scaling):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
