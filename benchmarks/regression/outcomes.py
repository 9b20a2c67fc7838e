"""Logistic, Poisson and Cox fits beside cv.glmnet and abess. Arguments pick accuracy or speed."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import abess
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy
from sklearn.model_selection import RepeatedKFold

from regression import r_peers
from regression.common import ours, read
from regression.discoveries import simulate
from support import harness
from support.harness import Array


@dataclass
class Outcome:
    name: str
    family: str
    x: Array
    y: Array
    event: Array | None = None

    def at(self, rows: NDArray[np.int64]) -> "Outcome":
        event = None if self.event is None else self.event[rows]
        return Outcome(self.name, self.family, self.x[rows], self.y[rows], event)

    def score(self, predictors: Array) -> float:
        """The mean log loss, the mean Poisson deviance, or the concordance."""
        if self.family == "logistic":
            return float(np.mean(np.logaddexp(0, predictors) - self.y * predictors))
        if self.event is None:
            means = np.exp(predictors)
            return float(2 * np.mean(xlogy(self.y, self.y / means) - self.y + means))
        ordered = (self.y[:, None] < self.y) & (self.event[:, None] > 0)
        return float(np.mean(np.sign(predictors[:, None] - predictors)[ordered] + 1) / 2)


def tables() -> Iterator[Outcome]:
    for name, response, family in (
        ("heart", "chd", "logistic"),
        ("colon", "tumour", "logistic"),
        ("absence", "Days", "poisson"),
    ):
        frame = read(name)
        x = pd.get_dummies(frame.drop(columns=response), drop_first=True).to_numpy(float)
        yield Outcome(name, family, x, frame[response].to_numpy(float))
    lung = read("lung").dropna()
    x = lung.drop(columns=["time", "status"]).to_numpy(float)
    yield Outcome("lung", "cox", x, lung.time.to_numpy(float), lung.status.to_numpy(float))


def held_out(data: Outcome) -> list[object]:
    figures = []
    for training, test in RepeatedKFold(n_repeats=10, random_state=0).split(data.x):
        known, new = data.at(training), data.at(test)
        models = (
            ours(known.x, known.y, data.family, event=known.event).models[0],
            r_peers.glmnet(known.x, known.y, data.family, known.event).model,
        )
        scores = [new.score(new.x @ model.coefficients + model.intercept) for model in models]
        figures.append([*scores, *(float(np.sum(model.coefficients != 0)) for model in models)])
    means = np.mean(figures, axis=0)
    lead = np.diff(np.array(figures)[:, 1::-1])
    error = np.std(lead, ddof=1) / np.sqrt(len(figures))
    return [data.name, f"{means[0]:.4g}", f"{means[1]:.4g}", f"± {error:.2g}", *means[2:]]


def accuracy() -> None:
    header = ["Data", "Ours", "cv.glmnet", "Error of the difference", "Our columns", "Its columns"]
    harness.print_table(header, map(held_out, tables()))


def simulated(family: str, shape: tuple[int, int]) -> tuple[Outcome, Array]:
    scale = {"logistic": 1, "poisson": 0.3, "cox": 0.5}[family]
    data = simulate(0, shape, tuple(scale * np.linspace(0.6, 1.4, 10)))
    rates = np.exp(data.x @ data.truth)
    outcome = Outcome(f"{shape[0]:,} x {shape[1]:,}", family, data.x, data.yes_or_no())
    if family == "poisson":
        outcome.y = data.rng.poisson(rates).astype(float)
    elif family == "cox":
        times, censored = data.rng.exponential(1 / rates), data.rng.exponential(3, len(rates))
        outcome.y, outcome.event = np.minimum(times, censored), (times < censored).astype(float)
    return outcome, data.truth


def time_outcome(family: str, shape: tuple[int, int]) -> list[object]:
    data, truth = simulated(family, shape)
    runs = [ours(data.x, data.y, family, event=data.event) for _ in range(3)]
    seconds = min(run.seconds for run in runs)
    lasso = r_peers.glmnet(data.x, data.y, family, data.event)
    # On the tall tables abess's default range of sizes takes minutes, so it gets a short one.
    sizes = range(21) if shape[0] > shape[1] else None
    estimator = {
        "logistic": abess.LogisticRegression,
        "poisson": abess.PoissonRegression,
        "cox": abess.CoxPHSurvivalAnalysis,
    }[family](thread=2, support_size=sizes)
    y = data.y if data.event is None else np.column_stack([data.y, data.event])
    # abess's Cox fit takes time and memory in the square of the rows.
    feasible = family != "cox" or len(y) <= 5000
    splicing = harness.best_seconds(partial(estimator.fit, data.x, y), 1) if feasible else np.nan
    theirs = estimator.coef_ if feasible else np.nan
    fits = (runs[0].models[0].coefficients, lasso.model.coefficients, theirs)
    errors = [float(np.sum((fit - truth) ** 2)) for fit in fits]
    added = runs[0].added_bytes / data.x.nbytes
    ratios = [lasso.seconds / seconds, splicing / seconds]
    return [f"{family}, {data.name}", seconds, *ratios, *errors, added]


def speed() -> None:
    header = ["Outcome", "Seconds", "x cv.glmnet", "x abess", "Squared error", "glmnet's"]
    shapes = ((500, 10_000), (20_000, 300))
    rows = (time_outcome(own, shape) for shape in shapes for own in ("logistic", "poisson", "cox"))
    harness.print_table([*header, "abess's", "Memory beyond X"], rows)


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {"accuracy": accuracy, "speed": speed}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
