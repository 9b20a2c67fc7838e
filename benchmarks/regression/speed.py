"""Sparse regression beside scikit-learn and abess. Arguments pick among the parts below."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import abess
import numpy as np
from sklearn.linear_model import LassoCV, orthogonal_mp

from support import harness
from support.harness import Array

TARGET = "bench_regression_fits"


@dataclass
class Problem:
    x: Array
    y: Array
    truth: Array
    size: int

    @property
    def name(self) -> str:
        return f"{self.x.shape[0]:,} x {self.x.shape[1]:,}, k = {self.size}"

    def require_support(self, who: str, coefficients: Array) -> None:
        same = np.array_equal(np.flatnonzero(coefficients), np.flatnonzero(self.truth))
        harness.require(same, f"{who} missed the true support at {self.name}")


def problem(rows: int, columns: int, size: int) -> Problem:
    """Centred columns of unit length, as orthogonal_mp wants them, and clear effects."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((columns, rows)).T
    x -= x.mean(axis=0)
    x /= np.sqrt(np.einsum("ij,ij->j", x, x))
    truth = np.zeros(columns)
    effects = rng.choice([-1, 1], size) * rng.uniform(0.5, 1.5, size) * np.sqrt(rows)
    truth[rng.choice(columns, size, replace=False)] = effects
    y = x @ truth + rng.standard_normal(rows)
    y -= y.mean()
    for name, values in (("x", x), ("y", y), ("size", np.array([size]))):
        harness.save(name, values)
    return Problem(x, y, truth, size)


def time_peer(case: Problem, who: str, call: Callable[[], Array], repeats: int) -> float:
    """The fastest call, whose answer must be ours."""
    answers: list[Array] = []
    seconds = harness.best_seconds(lambda: answers.append(call()), repeats)
    case.require_support(who, answers[-1])
    ours = harness.load("coefficients")[:, 0]
    harness.require(np.allclose(answers[-1], ours, rtol=1e-4), f"{who}'s coefficients differ")
    return seconds


def fit_abess(case: Problem) -> Array:
    estimator = abess.LinearRegression(support_size=case.size, thread=2)
    return np.asarray(estimator.fit(case.x, case.y).coef_)


def fixed_size() -> None:
    rows = []
    for shape, repeats in (
        ((500, 10_000, 20), 7),
        ((1000, 50_000, 50), 2),
        ((100_000, 200, 20), 2),
    ):
        case = problem(*shape)
        times = harness.measure(TARGET, "greedy|swaps|row_major")
        ours = times["greedy"]["seconds"]
        omp = partial(orthogonal_mp, case.x, case.y, n_nonzero_coefs=case.size)
        tall = shape[0] > shape[1]
        omp_seconds = min(
            time_peer(case, "orthogonal_mp", partial(omp, precompute=gram), repeats)
            for gram in {False, tall}
        )
        splicing = partial(fit_abess, case)
        abess_seconds = time_peer(case, "abess", splicing, repeats)
        others = [1e3 * times[name]["seconds"] for name in ("swaps", "row_major")]
        rows.append([case.name, 1e3 * ours, omp_seconds / ours, abess_seconds / ours, *others])
    header = ["Fixed size", "Ours, ms", "x orthogonal_mp", "x abess", "With swaps", "Row-major"]
    harness.print_table(header, rows)


def automatic() -> None:
    case = problem(500, 10_000, 20)
    ours = harness.measure(TARGET, "automatic")["automatic"]["seconds"]
    lasso, splicing = LassoCV(cv=5, n_jobs=2), abess.LinearRegression(cv=5, thread=2)
    seconds = {
        "ours": ours,
        "LassoCV": harness.best_seconds(partial(lasso.fit, case.x, case.y), 1),
        "abess": harness.best_seconds(partial(splicing.fit, case.x, case.y), 2),
    }
    coefficients = (harness.load("coefficients")[:, 0], lasso.coef_, splicing.coef_)
    fits = dict(zip(seconds, coefficients, strict=True))
    rows = []
    for name, fit in fits.items():
        harness.require(bool(np.all(fit[case.truth != 0] != 0)), f"{name} missed a true effect")
        error = float(np.sum((fit - case.truth) ** 2) / len(case.y))
        rows.append([name, seconds[name], seconds[name] / ours, np.count_nonzero(fit), error])
    harness.print_table([case.name, "Seconds", "x ours", "Columns", "Excess error"], rows)


def limits() -> None:
    case = problem(1000, 50_000, 50)
    times = harness.measure(TARGET, "_pass|_limit", repeats=5)
    square = np.ones((2000, 2000))
    product_rate = 2 * len(square) ** 3 / harness.best_seconds(lambda: square @ square) / 1e9
    bandwidth, first = (
        case.x.nbytes / times[n]["seconds"] / 1e9 for n in ("memory_limit", "first_pass")
    )
    later = (
        2 * case.x.size * times["product_pass"]["width"] / times["product_pass"]["seconds"] / 1e9
    )
    rows = [
        ["First pass, GB/s", first, bandwidth, f"{first / bandwidth:.0%}"],
        ["Later passes, GFLOP/s", later, product_rate, f"{later / product_rate:.0%}"],
    ]
    harness.print_table([case.name, "Ours", "The machine's limit", "Share"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fixed_size, automatic, limits)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
