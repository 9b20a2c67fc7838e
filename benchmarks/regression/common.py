"""Our fits and the peers' as linear models, for the drivers that study accuracy."""

import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from support import harness
from support.harness import Array

warnings.simplefilter("ignore", ConvergenceWarning)
warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(harness.SHARED / "data" / f"{name}.csv")


@dataclass
class Model:
    coefficients: Array
    intercept: float

    def r_squared(self, x: Array, y: Array) -> float:
        residuals = y - x @ self.coefficients - self.intercept
        return float(1 - np.mean(residuals**2) / np.var(y))


@dataclass
class Run:
    models: list[Model]
    seconds: float
    peak_bytes: float
    added_bytes: float
    converged: bool


def study(*words: str) -> Run:
    """Runs study.hpp.

    Its words: sized, fixed, greedy, swaps, spike, posterior, logistic, poisson, cox, and the names
    of the arrays.
    """
    report = harness.run("bench_regression_fits", "study", *words)
    seconds, before, peak, converged = map(float, report.split())
    models = [Model(column[:-1], column[-1]) for column in harness.load("models").T]
    return Run(models, seconds, peak, peak - before, converged > 0)


def ours(x: Array, y: Array, *words: str, size: int = 0, **arrays: Array | None) -> Run:
    """`arrays` may hold the columns' `coordinates` or `edges`, and the rows' `runs` or `event`."""
    given = {name: values for name, values in arrays.items() if values is not None}
    for name, values in (given | {"x": x, "y": y, "size": np.array([size])}).items():
        harness.save(name, values)
    return study(*words, *given)


class Estimator(Protocol):
    coef_: Array
    intercept_: float

    def fit(self, x: Array, y: Array, /, **arguments: object) -> object: ...


def peer(estimator: Estimator, x: Array, y: Array, **arguments: object) -> Model:
    """Fits on the columns that vary, standardised, as we do."""
    mean, spread = x.mean(axis=0), x.std(axis=0)
    varies = spread > 0
    estimator.fit((x - mean)[:, varies] / spread[varies], y, **arguments)
    coefficients = np.zeros(len(mean))
    coefficients[varies] = estimator.coef_ / spread[varies]
    return Model(coefficients, float(estimator.intercept_ - coefficients @ mean))
