"""Held-out R² on public data by nested cross-validation, with the same outer folds for all.

Arguments pick among `tables` and `structured`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import abess
import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model as linear
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, RepeatedKFold

from regression import r_peers
from regression.common import Model, ours, peer, read
from support import harness
from support.harness import Array


@dataclass
class DataSet:
    name: str
    x: Array
    y: Array
    coordinates: Array | None = None
    runs: Array | None = None
    repeats: int = 10  # of five folds


def table(name: str, response: str) -> DataSet:
    frame = read(name)
    return DataSet(name, frame.drop(columns=response).to_numpy(float), frame[response].to_numpy())


def tables() -> Iterator[DataSet]:
    yield table("hitters", "Salary")
    yield replace(table("riboflavin", "y"), repeats=4)  # its posterior takes longest
    yield table("gasoline", "octane")
    yield table("meats", "fat")
    yield table("permeability", "permeability")
    yield table("yield", "yield")
    yield table("crime", "y")


def structured() -> Iterator[DataSet]:
    gasoline = table("gasoline", "octane")
    gasoline.name = "gasoline, chain prior"
    gasoline.repeats = 2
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


def held_out_scores(data: DataSet) -> dict[str, Array]:
    """For each repeat of the folds, R² of all its held-out predictions together."""
    folds = RepeatedKFold(n_repeats=data.repeats, random_state=0)
    outer = folds if data.runs is None else LeaveOneGroupOut()
    squares: dict[str, list[float]] = defaultdict(list)
    for training, test in outer.split(data.x, groups=data.runs):
        for name, model in fit_all(data, training).items():
            errors = data.y[test] - data.x[test] @ model.coefficients - model.intercept
            squares[name].extend(errors**2)

    return {
        name: 1 - np.reshape(own, (-1, len(data.y))).mean(axis=1) / np.var(data.y)
        for name, own in squares.items()
    }


def compare(data_sets: Iterable[DataSet]) -> None:
    """The last column is the standard error, over the repeats, of the posterior less the lasso."""
    scores = {data.name: held_out_scores(data) for data in data_sets}
    means = np.array([[own.mean() for own in row.values()] for row in scores.values()])
    leads = [row["posterior"] - row["lasso"] for row in scores.values()]
    errors = np.array([np.std(lead) / np.sqrt(max(len(lead) - 1, 1)) for lead in leads])
    rows = [[name, *own, error] for name, own, error in zip(scores, means, errors, strict=True)]
    rows.append(["mean", *means.mean(axis=0), np.linalg.norm(errors) / len(errors)])
    harness.print_table(["Data", *next(iter(scores.values())), "Error of the lead"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, structured)}
    for chosen in sys.argv[1:] or parts:
        compare(parts[chosen]())
