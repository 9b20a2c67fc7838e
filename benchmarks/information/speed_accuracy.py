"""The time that mutual_information and Pyro's estimators take to reach a given error."""

import math
import sys
import time
from collections import defaultdict

import matplotlib.pyplot as plt
import numpy as np
import pyro

from information import pyro_peer, pyro_variational
from support import harness

BINARY = "bench_information_kernels"
Point = tuple[float, float]  # seconds, root mean square error


def pyro_frontier(
    model: pyro_peer.Model, truth: float, inner_sizes: list[int], pairs: int, batch_pairs: int
) -> list[tuple[float, float, float]]:
    """For each M: the seconds that an outer sample takes, the bias, and one term's variance.

    With these, the error at any N is sqrt(bias^2 + variance / N), which finds Pyro's best N.
    """
    rows = []
    for inner in inner_sizes:
        batch = max(1, batch_pairs // inner)
        values, seconds = [], []
        for _ in range(pairs // (batch * inner)):
            start = time.perf_counter()
            values.append(pyro_peer.estimate(model, batch, inner))
            seconds.append(time.perf_counter() - start)
        variance = float(np.var(values, ddof=1)) * batch
        rows.append((float(np.median(seconds)) / batch, float(np.mean(values)) - truth, variance))
    return rows


def pyro_seconds(frontier: list[tuple[float, float, float]], error: float) -> float:
    reachable = [s * v / (error**2 - b**2) for s, b, v in frontier if abs(b) < error]
    return min(reachable, default=math.inf)


def our_points(pattern: str) -> list[Point]:
    return sorted((c["seconds"], c["rmse"]) for c in harness.measure(BINARY, pattern, 1).values())


def variational_points(model: pyro_peer.Model, truth: float) -> dict[str, list[Point]]:
    """Each trained estimator with more and more samples and training."""
    points = defaultdict(list)
    for name, estimator in pyro_variational.ESTIMATORS.items():
        for steps, outer, repeats in ((0, 1400, 40), (0, 2000, 40), (0, 8000, 8), (500, 20_000, 3)):
            trials = [
                pyro_variational.trial(estimator, model, steps, outer) for _ in range(repeats)
            ]
            seconds, values = np.transpose(trials)
            points[name].append((min(seconds), math.sqrt(np.mean((values - truth) ** 2))))
    return points


def report(name: str, ours: list[Point], seconds: float, error: float) -> None:
    own, rmse = min(point for point in ours if point[1] <= error)
    row = [name, error, own * 1e3, rmse, seconds * 1e3, seconds / own]
    harness.print_table(["Model", "Error", "Ours, ms", "Our RMSE", "Pyro, ms", "Ratio"], [row])


def cubic() -> None:
    frontier = pyro_frontier(
        pyro_peer.cubic_model, 3.37733, [2000, 4000, 8000, 16000], 400_000_000, 1_000_000
    )
    report("cubic", our_points("^cubic"), pyro_seconds(frontier, 0.01), 0.01)


def drug() -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
    for varying, truth, sizes in (
        (0, 10.736, [4000, 32000, 256000]),
        (1, 4.075, [1000, 2000, 4000, 8000, 16000]),
    ):
        name = "varying noise, 4.08 nats" if varying else "constant noise, 10.7 nats"
        model = pyro_peer.drug_model(bool(varying))
        frontier = pyro_frontier(model, truth, sizes, 40_000_000, 128_000)
        ours = our_points(f"^drug/[0-9]*/{varying}/")
        trained = variational_points(model, truth)
        harness.print_table(
            [name, "Seconds", "RMSE"],
            ([who, *point] for who, own in ({"ours": ours} | trained).items() for point in own),
        )
        reached = [seconds for own in trained.values() for seconds, error in own if error <= 0.05]
        report(f"drug, {name}", ours, min([pyro_seconds(frontier, 0.05), *reached]), 0.05)
        budgets = np.geomspace(0.02, 20, 30)
        errors = [min(math.sqrt(b**2 + v * s / t) for s, b, v in frontier) for t in budgets]
        axes[varying].loglog(*zip(*ours, strict=True), "o-", label="mutual_information")
        axes[varying].loglog(budgets, errors, label="Pyro's nmc_eig at its best N and M")
        for who, points in trained.items():
            axes[varying].loglog(*zip(*points, strict=True), ".--", label=who)
        axes[varying].set(title=name, xlabel="seconds")
    axes[0].set_ylabel("RMSE, nats")
    axes[1].legend(frameon=False, loc="upper center", ncols=2, fontsize="small")
    figure.savefig(harness.FIGURES / "error_against_time.png", dpi=100)


if __name__ == "__main__":
    pyro.set_rng_seed(0)
    for part in (cubic, drug):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
