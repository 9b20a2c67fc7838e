"""Chooses 100 of 10,000 items from one precomputed kernel, beside apricot and submodlib."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import submodlib
import submodlib_cpp
from apricot.functions import facilityLocation
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel

from support import harness
from support.harness import Array

ITEMS, COUNT = 10_000, 100


def make_kernel() -> Array:
    """Clustered points of unequal quality, so that no step of either search is a tie."""
    rng = np.random.default_rng(1)
    points = rng.normal(size=(40, 16))[rng.integers(40, size=ITEMS)]
    points += 0.6 * rng.normal(size=points.shape)
    quality = rng.uniform(0.8, 1.2, size=ITEMS)
    kernel: Array = rbf_kernel(points, gamma=1 / 16)
    kernel *= quality
    kernel *= quality[:, None]
    return kernel


def served(kernel: Array, items: Sequence[int]) -> float:
    return float(kernel[list(items)].max(axis=0).sum())


def log_determinant(kernel: Array, items: Sequence[int]) -> float:
    return float(np.linalg.slogdet(kernel[np.ix_(items, items)] + np.eye(len(items)))[1])


def run_apricot(kernel: Array) -> tuple[list[int], float, float]:
    """Returns the items, and the seconds with and without set-up."""
    # apricot compiles its kernels again in every fit; caching them keeps that out of the time.
    for name in ("calculate_gains", "calculate_gains_sieve"):
        setattr(facilityLocation, name, functools.cache(getattr(facilityLocation, name)))
    selector = facilityLocation.FacilityLocationSelection(COUNT, "precomputed", optimizer="lazy")
    selector.fit(kernel[:200, :200].copy())
    seconds = harness.best_seconds(lambda: selector.fit(kernel), repeats=2)
    return list(selector.ranking), seconds, seconds


def run_submodlib(make: Callable[[], Any]) -> tuple[list[int], float, float]:
    start = time.perf_counter()
    function = make()
    ready = time.perf_counter()
    chosen = function.maximize("LazyGreedy", COUNT, False, False, 0.1, False, False, [], False)
    end = time.perf_counter()
    return [item for item, _ in chosen], end - start, end - ready


def submodlib_facility_location(kernel: NDArray[np.float32]) -> Any:  # noqa: ANN401
    return submodlib.FacilityLocationFunction(ITEMS, "dense", False, sijs=kernel).cpp_obj


def submodlib_log_determinant(kernel: Array) -> Any:  # noqa: ANN401
    """Its Python class would first turn the kernel into 3 GB of lists; views are faster too."""
    return submodlib_cpp.LogDeterminant(ITEMS, [row.data for row in kernel], False, {-1}, 1.0)


def main() -> None:
    kernel = make_kernel()
    harness.save("similarity", kernel)
    ours = harness.measure("bench_selection_calls", "^(facility|log)")
    (harness.ARRAYS / "similarity.array").unlink()
    single = kernel.astype(np.float32)
    facility = functools.partial(submodlib_facility_location, single)
    determinant = functools.partial(submodlib_log_determinant, kernel)
    peers = [
        ("facility_location", served, "apricot", run_apricot(kernel)),
        ("facility_location_float", served, "submodlib", run_submodlib(facility)),
        ("log_determinant", log_determinant, "submodlib", run_submodlib(determinant)),
    ]
    rows = []
    for case, value, peer, (items, whole, search) in peers:
        own = value(kernel, [int(item) for item in harness.load(case).ravel()])
        theirs = value(kernel, items)
        harness.require(abs(own - theirs) <= 1e-6 * own, f"{case}: {own} and {theirs}")
        seconds = ours[case]["seconds"]
        certified = ours[case]["certified"]
        rows.append([case, peer, seconds, whole, whole / seconds, search / seconds, certified])
    header = ["Objective", "Peer", "Ours, s", "Peer, s", "Ratio", "Without its set-up", "Certified"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    main()
