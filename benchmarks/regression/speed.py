"""Sparse regression beside scikit-learn, abess and glmnet. Arguments pick among the parts below."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import abess
import numpy as np
from sklearn.linear_model import LassoCV, OrthogonalMatchingPursuitCV, orthogonal_mp

from regression import r_peers
from regression.accuracy import tables
from regression.discoveries import simulate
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


def problem(rows: int, columns: int, size: int, seed: int = 0) -> Problem:
    """Centred columns of unit length, as orthogonal_mp wants them, and clear effects."""
    rng = np.random.default_rng(seed)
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


def repeats_for(x: Array) -> int:
    return 7 if x.size <= 5_000_000 else 2


def time_ours(call: str) -> tuple[float, Array]:
    """The seconds and the coefficients of one of the calls in fits.cpp, on the saved arrays."""
    return harness.measure(TARGET, call)[call]["seconds"], harness.load("coefficients")[:, 0]


def time_peer(case: Problem, who: str, call: Callable[[], Array], ours: Array) -> float:
    """The fastest call, whose answer must be ours."""
    answers: list[Array] = []
    seconds = harness.best_seconds(lambda: answers.append(call()), repeats_for(case.x))
    case.require_support(who, answers[-1])
    harness.require(np.allclose(answers[-1], ours, rtol=1e-4), f"{who}'s coefficients differ")

    return seconds


def fit_abess(case: Problem) -> Array:
    estimator = abess.LinearRegression(support_size=case.size, thread=2)
    return np.asarray(estimator.fit(case.x, case.y).coef_)


SHAPES = ((100, 1000, 5), (500, 10_000, 20), (1000, 50_000, 50), (100_000, 200, 20))


def fixed_size() -> None:
    rows = []
    for shape in SHAPES:
        case = problem(*shape)
        sized, coefficients = time_ours("sized")
        case.require_support("the call with a size", coefficients)
        greedy, least_squares = time_ours("greedy")
        omp = partial(orthogonal_mp, case.x, case.y, n_nonzero_coefs=case.size)
        pursuit = min(
            time_peer(case, "orthogonal_mp", partial(omp, precompute=gram), least_squares)
            for gram in {False, shape[0] > shape[1]}
        )
        splicing = time_peer(case, "abess", partial(fit_abess, case), least_squares)
        given = [1e3 * greedy, pursuit / greedy, 1e3 * time_ours("row_major")[0]]
        rows.append([case.name, 1e3 * sized, pursuit / sized, splicing / sized, *given])
    header = ["Size given", "Ours, ms", "x orthogonal_mp", "x abess", "All given, ms"]
    harness.print_table([*header, "x orthogonal_mp", "Row-major, ms"], rows)


def automatic_fits(x: Array, y: Array, most: int) -> list[tuple[float, Array]]:
    """The seconds and coefficients of the methods in RATIOS. The pursuit gets a size limit."""
    for name, values in (("x", x), ("y", y)):
        harness.save(name, values)
    fits = [time_ours("automatic")]
    for estimator in (
        abess.LinearRegression(thread=2),
        OrthogonalMatchingPursuitCV(max_iter=most),
        LassoCV(alphas=50, tol=1e-3),
    ):
        fits.append((harness.best_seconds(partial(estimator.fit, x, y), 2), estimator.coef_))
    lasso = min((r_peers.glmnet(x, y) for _ in range(2)), key=lambda answer: answer.seconds)
    return [*fits, (lasso.seconds, lasso.model.coefficients)]


def ratios(seconds: Iterable[float]) -> list[float]:
    ours, *peers = seconds
    return [1e3 * ours, *(peer / ours for peer in peers)]


RATIOS = ["Ours, ms", "x abess", "x OMP", "x LassoCV", "x cv.glmnet"]


def faint_problem(rows: int, columns: int, size: int, seed: int) -> Problem:
    """Effects of 2 to 10 standard errors, among correlated columns."""
    data = simulate(seed, (rows, columns), tuple(np.linspace(2, 10, size) / np.sqrt(rows)), 0.5)
    return Problem(np.asfortranarray(data.x), data.measurements(1), data.truth, size)


def loose_size() -> None:
    """Sizes beyond the true one and faint effects, where the prior may need folds."""
    rows = []
    for make, shape, size in (
        (problem, (500, 10_000, 10), 20),
        (problem, (500, 10_000, 10), 50),
        (faint_problem, SHAPES[1], 20),
        (problem, SHAPES[0], 15),
    ):
        seconds, errors = [], []
        for seed in range(10):
            case = make(*shape, seed)
            centred = case.x - case.x.mean(axis=0)
            lengths = np.linalg.norm(centred, axis=0)
            x = np.asfortranarray(centred / lengths)
            for name, values in (("x", x), ("y", case.y), ("size", np.array([size]))):
                harness.save(name, values)
            ours, coefficients = time_ours("sized")
            omp = partial(orthogonal_mp, x, case.y - case.y.mean(), n_nonzero_coefs=size)
            splicing = partial(abess.LinearRegression(support_size=size, thread=2).fit, x, case.y)
            seconds.append([ours, harness.best_seconds(omp, 7), harness.best_seconds(splicing)])
            fits = np.array([coefficients, omp(), splicing().coef_])
            errors.append(np.sum((fits - case.truth * lengths) ** 2, axis=1) / len(x))
        ours, *peers = np.mean(errors, axis=0)
        rows.append([case.name, size, *ratios(np.mean(seconds, axis=0)), ours, min(peers)])
    header = ["True size", "Given", "Ours, ms", "x orthogonal_mp", "x abess"]
    harness.print_table([*header, "Squared error", "The best peer's"], rows)


def automatic() -> None:
    """Means over many tables, since the few that need folds take far longer than the others."""
    rows = []
    for make, shape, count in (
        (problem, SHAPES[0], 40),
        (problem, SHAPES[1], 10),
        (problem, (20_000, 200, 20), 1),
        (faint_problem, SHAPES[0], 40),
        (faint_problem, SHAPES[1], 10),
    ):
        seconds, errors = [], []
        for seed in range(count):
            case = make(*shape, seed)
            times, fits = zip(*automatic_fits(case.x, case.y, 2 * case.size), strict=True)
            seconds.append(times)
            errors.append((np.array(fits) - case.truth) ** 2 @ np.var(case.x, axis=0))
        ours, *peers = np.mean(errors, axis=0)
        slowest = 1e3 * max(times[0] for times in seconds)
        rows.append([case.name, *ratios(np.mean(seconds, axis=0)), slowest, ours, min(peers)])
    header = ["Automatic", *RATIOS, "Our slowest, ms", "Squared error", "The best peer's"]
    harness.print_table(header, rows)


def public_tables() -> None:
    rows = []
    for data in tables():
        varying = data.x[:, np.std(data.x, axis=0) > 0]
        x = np.asfortranarray((varying - varying.mean(axis=0)) / varying.std(axis=0))
        fits = automatic_fits(x, data.y, min(x.shape[1], len(x) // 2))
        rows.append([f"{data.name}, {len(x)} x {x.shape[1]}", *ratios(fit[0] for fit in fits)])
    harness.print_table(["Automatic", *RATIOS], rows)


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
    parts = {
        part.__name__: part for part in (fixed_size, loose_size, automatic, public_tables, limits)
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
