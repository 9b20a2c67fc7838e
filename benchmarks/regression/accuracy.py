"""Held-out R² on public data by nested cross-validation, with the same outer folds for all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import abess
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import linear_model as linear
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, RepeatedKFold

from regression.common import Model, ours, peer
from support import harness
from support.harness import Array

SPARSE_PEERS = ("lasso", "ARD", "OMP", "abess")
ARD_COLUMNS = 200


@dataclass
class DataSet:
    name: str
    x: Array
    y: Array
    coordinates: Array | None = None
    runs: Array | None = None


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(harness.SHARED / "data" / f"{name}.csv")


def table(name: str, response: str) -> DataSet:
    frame = read(name)
    return DataSet(name, frame.drop(columns=response).to_numpy(float), frame[response].to_numpy())


def data_sets() -> Iterator[DataSet]:
    yield table("hitters", "Salary")
    yield table("riboflavin", "y")
    gasoline = table("gasoline", "octane")
    gasoline.coordinates = np.arange(gasoline.x.shape[1], dtype=float)
    yield gasoline
    scans = read("fmri_haxby")
    voxels = scans.drop(columns=["run", "label"])
    by_run = voxels.groupby(scans.run)
    kept = scans.label.isin([1, 2])
    yield DataSet(
        "Haxby",
        ((voxels - by_run.transform("mean")) / by_run.transform("std"))[kept].to_numpy(),
        np.where(scans.label[kept] == 1, 1.0, -1.0),
        read("fmri_haxby_coords")[["i", "j", "k"]].to_numpy(float),
        scans.run[kept].to_numpy(float),
    )


def screened_ard(x: Array, y: Array) -> Model:
    """ARD takes minutes on thousands of columns, so it gets those most correlated with y."""
    kept = np.argsort(-np.abs((y - y.mean()) @ x / x.std(axis=0)))[:ARD_COLUMNS]
    model = peer(linear.ARDRegression(), x[:, kept], y)
    coefficients = np.zeros(x.shape[1])
    coefficients[kept] = model.coefficients
    return Model(coefficients, model.intercept)


def fit_all(data: DataSet, rows: NDArray[np.int64]) -> dict[str, Model]:
    x, y = data.x[rows], data.y[rows]
    runs = None if data.runs is None else data.runs[rows]
    splitter = KFold(5, shuffle=True, random_state=0) if runs is None else GroupKFold(5)
    inner = list(splitter.split(x, groups=runs))
    fold_of_row = np.zeros(len(y), dtype=int)
    for fold, (_, held_out) in enumerate(inner):
        fold_of_row[held_out] = fold
    steps = min(x.shape[1], len(y) // 2)
    return {
        "ours": ours(x, y, coordinates=data.coordinates, runs=runs).models[0],
        "with swaps": ours(x, y, "swaps", coordinates=data.coordinates, runs=runs).models[0],
        "lasso": peer(linear.LassoCV(cv=inner, alphas=50, tol=1e-3), x, y),
        "ridge": peer(linear.RidgeCV(np.logspace(-3, 5, 33)), x, y),
        "ARD": screened_ard(x, y),
        "OMP": peer(linear.OrthogonalMatchingPursuitCV(cv=inner, max_iter=steps), x, y),
        "abess": peer(abess.LinearRegression(cv=5), x, y, cv_fold_id=fold_of_row),
    }


def held_out_scores(data: DataSet) -> dict[str, Array]:
    outer = RepeatedKFold(n_repeats=2, random_state=0) if data.runs is None else LeaveOneGroupOut()
    scores = defaultdict(list)
    for training, test in outer.split(data.x, groups=data.runs):
        for name, model in fit_all(data, training).items():
            scores[name].append(model.r_squared(data.x[test], data.y[test]))
    return {name: np.array(values) for name, values in scores.items()}


def main() -> None:
    rows = []
    means = []
    for data in data_sets():
        scores = held_out_scores(data)
        rival = SPARSE_PEERS[np.argmax([scores[name].mean() for name in SPARSE_PEERS])]
        lead = scores["ours"] - scores[rival]
        error = lead.std(ddof=1) / np.sqrt(len(lead))
        means.append([values.mean() for values in scores.values()])
        rows.append([data.name, *means[-1], f"{lead.mean():+.3f} ± {error:.3f} ({rival})"])
    rows.append(["mean", *np.mean(means, axis=0), ""])
    harness.print_table(["Data", *scores, "Lead over the best sparse peer"], rows)


if __name__ == "__main__":
    main()
