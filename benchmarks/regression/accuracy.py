"""Held-out R² on public data by nested cross-validation, with the same outer folds for all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import abess
import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model as linear
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, RepeatedKFold

from regression import r_peers
from regression.common import Model, ours, peer, read
from support import harness
from support.harness import Array

REPEATS = 2


@dataclass
class DataSet:
    name: str
    x: Array
    y: Array
    coordinates: Array | None = None
    runs: Array | None = None


def table(name: str, response: str) -> DataSet:
    frame = read(name)
    return DataSet(name, frame.drop(columns=response).to_numpy(float), frame[response].to_numpy())


def tables() -> Iterator[DataSet]:
    yield table("hitters", "Salary")
    yield table("riboflavin", "y")
    yield table("gasoline", "octane")
    yield table("meats", "fat")
    yield table("permeability", "permeability")
    yield table("yield", "yield")
    yield table("crime", "y")


def structured() -> Iterator[DataSet]:
    gasoline = table("gasoline", "octane")
    gasoline.name = "gasoline, chain prior"
    gasoline.coordinates = np.arange(gasoline.x.shape[1], dtype=float)
    yield gasoline
    scans = read("fmri_haxby")
    voxels = scans.drop(columns=["run", "label"])
    by_run = voxels.groupby(scans.run)
    kept = scans.label.isin([1, 2])
    yield DataSet(
        "Haxby, voxel prior",
        ((voxels - by_run.transform("mean")) / by_run.transform("std"))[kept].to_numpy(),
        np.where(scans.label[kept] == 1, 1.0, -1.0),
        read("fmri_haxby_coords")[["i", "j", "k"]].to_numpy(float),
        scans.run[kept].to_numpy(float),
    )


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
        "default": ours(x, y, coordinates=data.coordinates, runs=runs).models[0],
        "posterior": ours(x, y, "posterior", coordinates=data.coordinates).models[0],
        "lasso": r_peers.glmnet(x, y).model,
        "ridge": peer(linear.RidgeCV(np.logspace(-5, 5, 41)), x, y),
        "OMP": peer(linear.OrthogonalMatchingPursuitCV(cv=inner, max_iter=steps), x, y),
        "abess": peer(abess.LinearRegression(cv=5), x, y, cv_fold_id=fold_of_row),
    }


def held_out_scores(data: DataSet) -> dict[str, float]:
    """R² of all held-out predictions together."""
    folds = RepeatedKFold(n_repeats=REPEATS, random_state=0)
    outer = folds if data.runs is None else LeaveOneGroupOut()
    squares: dict[str, list[float]] = defaultdict(list)
    for training, test in outer.split(data.x, groups=data.runs):
        for name, model in fit_all(data, training).items():
            errors = data.y[test] - data.x[test] @ model.coefficients - model.intercept
            squares[name].extend(errors**2)

    return {name: float(1 - np.mean(own) / np.var(data.y)) for name, own in squares.items()}


def main() -> None:
    for data_sets in (tables, structured):
        scores = {data.name: held_out_scores(data) for data in data_sets()}
        rows = {name: list(own.values()) for name, own in scores.items()}
        rows["mean"] = list(np.mean(list(rows.values()), axis=0))
        header = ["Data", *next(iter(scores.values()))]
        harness.print_table(header, ([name, *own] for name, own in rows.items()))


if __name__ == "__main__":
    main()
