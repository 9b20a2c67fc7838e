"""How far the posterior over supports can be trusted, beside susieR.

Arguments: a part (calibration, noise, logistic or speed), then the repeats, then for calibration
the numbers of some cases.
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from regression import r_peers
from regression.common import Model, ours
from support import harness
from support.harness import Array

EFFECTS = (1, 0.8, 0.6, 0.5, 0.4)
CASES = [
    (rows, columns, noise, correlation)
    for rows, columns, noise in ((200, 500, 1.5), (100, 1000, 1.0))
    for correlation in (0.0, 0.5, 0.9)
]


@dataclass
class Simulation:
    x: Array
    truth: Array
    correlation: float
    rng: np.random.Generator

    def excess_error(self, model: Model) -> float:
        """The expected squared error on a new row, less the noise."""
        wrong = model.coefficients - self.truth
        smoothed = lfilter([1], [1, -self.correlation], wrong)
        return float(2 * wrong @ smoothed - wrong @ wrong + model.intercept**2)

    def measurements(self, noise: float) -> Array:
        return self.x @ self.truth + noise * self.rng.standard_normal(len(self.x))

    def yes_or_no(self) -> Array:
        return (self.rng.logistic(size=len(self.x)) < self.x @ self.truth).astype(float)


def simulate(
    seed: int, shape: tuple[int, int], effects: tuple[float, ...], correlation: float = 0
) -> Simulation:
    """Each column is correlated with the one before, and the effects lie anywhere."""
    rng = np.random.default_rng([seed, *shape])
    fresh = rng.standard_normal(shape[::-1])
    fresh[1:] *= np.sqrt(1 - correlation**2)
    truth = np.zeros(shape[1])
    signs = rng.choice([-1, 1], len(effects))
    truth[rng.choice(shape[1], len(effects), replace=False)] = signs * np.array(effects)
    return Simulation(lfilter([1], [1, -correlation], fresh, axis=0).T, truth, correlation, rng)


def count(values: ArrayLike) -> int:
    return int(np.count_nonzero(values))


def count_sets(tally: Counter[str], who: str, sets: Array, truth: Array) -> None:
    numbers = np.unique(sets[sets > 0])
    tally[f"{who} sets"] += len(numbers)
    tally[f"{who} covering"] += sum(bool(truth[sets == number].any()) for number in numbers)
    tally[f"{who} in sets"] += count(truth[sets > 0])


def false_share(listed: Array, truth: Array) -> float:
    return count(listed[truth == 0]) / max(count(listed), 1)


def calibrate(case: tuple[int, int, float, float], repeats: int) -> list[object]:
    rows, columns, noise, correlation = case
    tally: Counter[str] = Counter()
    figures = []
    for seed in range(repeats):
        data = simulate(seed, (rows, columns), EFFECTS, correlation)
        y = data.measurements(noise)
        run = ours(data.x, y, "posterior")
        probabilities, lower, upper, sets, listed = harness.load("findings").T
        rival = r_peers.susie(data.x, y)
        count_sets(tally, "our", sets, data.truth)
        count_sets(tally, "their", rival.findings[:, 1], data.truth)
        found = (probabilities > 0.5) & (data.truth != 0)
        tally["converged"] += run.converged
        tally["sure"] += count(probabilities > 0.95)
        tally["sure and true"] += count(data.truth[probabilities > 0.95])
        tally["found"] += count(found)
        tally["covered"] += count(found & (lower <= data.truth) & (data.truth <= upper))
        errors = [data.excess_error(model) / noise**2 for model in (run.models[0], rival.model)]
        figures.append([false_share(listed, data.truth), *errors])
    means, spreads = np.mean(figures, axis=0), np.std(figures, axis=0) / np.sqrt(repeats)
    return [
        f"{rows} x {columns}, {correlation}",
        f"{means[0]:.3f} ± {spreads[0]:.3f}",
        tally["sure and true"] / tally["sure"],
        *(tally[f"{who} covering"] / tally[f"{who} sets"] for who in ("our", "their")),
        *(tally[f"{who} in sets"] / (repeats * len(EFFECTS)) for who in ("our", "their")),
        tally["covered"] / tally["found"],
        *(f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means[1:], spreads[1:], strict=True)),
        tally["converged"] / repeats,
    ]


def calibration(repeats: int = 200, *cases: int) -> None:
    header = ["Case", "False at 0.1", "True above 0.95", "Sets cover", "susieR's", "Sets' power"]
    header += ["susieR's", "Intervals cover", "Excess error", "susieR's", "Converged"]
    chosen = cases or range(len(CASES))
    harness.print_table(header, (calibrate(CASES[case], repeats) for case in chosen))


def silence(shape: tuple[int, int], correlation: float, family: str, repeats: int) -> list[object]:
    silent = []
    for seed in range(repeats):
        data = simulate(seed, shape, (), correlation)
        y = data.yes_or_no() if family == "logistic" else data.measurements(1)
        default = ours(data.x, y, family).models[0].coefficients
        ours(data.x, y, family, "posterior")
        silent.append([not default.any(), not harness.load("findings")[:, 4].any()])
    return [f"{family}, {shape[0]} x {shape[1]}, {correlation}", *np.mean(silent, axis=0)]


def noise(repeats: int = 100) -> None:
    cases = [
        ((200, 500), 0.0, "gaussian"),
        ((100, 1000), 0.0, "gaussian"),
        ((100, 300), 0.9, "gaussian"),
        ((100, 8), 0.0, "gaussian"),
        ((30, 3), 0.0, "gaussian"),
        ((500, 2000), 0.0, "logistic"),
        ((100, 8), 0.0, "logistic"),
    ]
    header = ["Pure noise", "The default is silent", "The posterior is"]
    harness.print_table(header, (silence(*case, repeats) for case in cases))


def logistic(repeats: int = 40) -> None:
    figures = []
    for seed in range(repeats):
        data = simulate(seed, (500, 2000), tuple(np.linspace(0.5, 1.5, 10)))
        run = ours(data.x, data.yes_or_no(), "logistic", "posterior")
        listed = harness.load("findings")[:, 4]
        power = np.mean(listed[data.truth != 0])
        figures.append([false_share(listed, data.truth), power, run.converged, run.seconds])
    errors = np.std(figures, axis=0) / np.sqrt(repeats)
    header = ["Logistic, 500 x 2000", "False at 0.1", "Power", "Converged", "Seconds"]
    harness.print_table(header, [["Mean", *np.mean(figures, axis=0)], ["Its error", *errors]])


def speed(repeats: int = 5) -> None:
    rows = []
    for correlation in (0.0, 0.5):
        data = simulate(0, (500, 10_000), tuple(np.linspace(0.5, 1.5, 20)), correlation)
        y = data.measurements(1)
        run = min((ours(data.x, y, "posterior") for _ in range(repeats)), key=lambda r: r.seconds)
        found = harness.load("findings")[:, 0] > 0.5
        rival = r_peers.susie(data.x, y, effects=20)
        harness.require(run.converged, "the chains did not converge")
        right = [count(data.truth[own]) for own in (found, rival.findings[:, 0] > 0.5)]
        added = run.added_bytes / data.x.nbytes
        rows.append([correlation, run.seconds, rival.seconds / run.seconds, added, *right])
    header = ["Correlation", "Seconds", "x susieR", "Memory beyond X", "Found", "By susieR"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    parts = {"calibration": calibration, "noise": noise, "logistic": logistic, "speed": speed}
    for name in sys.argv[1:2] or parts:
        parts[name](*map(int, sys.argv[2:]))
