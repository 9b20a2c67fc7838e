"""One choose-and-update step beside ADOpy, on a psychometric task of 100 trials.

The argument is the number of simulated participants. All methods meet the same ones, with the same
uniform numbers behind their answers.
"""

import importlib
import sys
import time

import numpy as np

from planning.scaling import measure
from support import harness
from support.harness import Array

LOWER, UPPER = np.array([-3, 0.5]), np.array([3, 5])  # of the threshold and the slope
STIMULI = np.linspace(-4, 4, 101)


def chance(stimulus: Array, threshold: Array, slope: Array) -> Array:
    return np.asarray(0.5 + 0.48 / (1 + np.exp(-slope * (stimulus - threshold))))


def axes(side: int) -> Array:
    """The midpoints of the cells along each parameter, as rows."""
    return np.asarray(LOWER + np.outer(np.arange(side) + 0.5, UPPER - LOWER) / side).T


def grid(side: int) -> Array:
    return np.stack(np.meshgrid(*axes(side), indexing="ij"), axis=-1).reshape(-1, 2)


def run_adopy(side: int, truths: Array, luck: Array) -> tuple[float, Array, Array]:
    """Milliseconds a step without any set-up, the stimuli shown, and the posterior means."""
    vars(np).update(int=int, float=float)  # ADOpy uses these aliases, which NumPy has dropped
    adopy = importlib.import_module("adopy")

    def log_likelihood(stimulus: Array, threshold: Array, slope: Array, right: Array) -> Array:
        return np.log(1 - right + (2 * right - 1) * chance(stimulus, threshold, slope))

    task = adopy.Task(designs=["stimulus"], responses=["right"])
    model = adopy.Model(task=task, params=["threshold", "slope"], func=log_likelihood)
    parameters = dict(zip(model.params, axes(side), strict=True))
    engine = adopy.Engine(task, model, {"stimulus": STIMULI}, parameters, {"right": [0, 1]})
    shown, means = np.empty_like(luck), np.empty_like(truths)
    seconds = 0.0
    for k, truth in enumerate(truths):
        engine.reset()
        start = time.perf_counter()
        for step in range(luck.shape[1]):
            design = engine.get_design("optimal")
            shown[k, step] = design["stimulus"]
            engine.update(design, {"right": int(luck[k, step] < chance(shown[k, step], *truth))})
        seconds += time.perf_counter() - start
        means[k] = engine.post_mean
    return 1e3 * seconds / luck.size, shown, means


def run_ours(side: int, particles: int) -> tuple[float, Array, Array]:
    """The same, but with the set-up."""
    harness.save("grid", grid(side))
    return measure("participants", particles)[0], harness.load("shown"), harness.load("means")


def errors(shown: Array, means: Array, truths: Array, luck: Array) -> list[float]:
    """Each parameter's root mean squared error under the exact posterior, given the same answers.

    That is what the error from the truth averages to, with far less noise.
    """
    points = grid(120)
    squares = []
    for stimuli, mean, truth, draws in zip(shown, means, truths, luck, strict=True):
        chances = chance(stimuli[:, None], *points.T)
        right = draws < chance(stimuli, *truth)
        weights = np.where(right[:, None], chances, 1 - chances).prod(axis=0)
        squares.append(weights @ (points - mean) ** 2 / weights.sum())
    return [float(error) for error in np.sqrt(np.mean(squares, axis=0))]


def main(participants: int) -> None:
    rng = np.random.default_rng(0)
    truths = rng.uniform(LOWER, UPPER, (participants, 2))
    luck = rng.uniform(size=(participants, 100))
    harness.save("truths", truths)
    harness.save("luck", luck)
    runs = {}
    for side in (15, 30, 50):
        runs[f"ADOpy, {side} x {side} grid"] = theirs = run_adopy(side, truths, luck)
        runs[f"Ours, {side} x {side} grid"] = ours = run_ours(side, 0)
        # Single precision sometimes breaks a near tie the other way, and the runs then part.
        same = np.all(np.abs(ours[1] - theirs[1]) < 1e-5, axis=1)
        harness.require(bool(same.mean() >= 0.5), "most participants saw other stimuli")
        harness.require(np.allclose(ours[2][same], theirs[2][same], atol=1e-3), "the means differ")
    for particles in (500, 2000):
        runs[f"Ours, {particles} particles"] = run_ours(1, particles)
    rows = [[name, run[0], *errors(run[1], run[2], truths, luck)] for name, run in runs.items()]
    harness.print_table(["Method", "ms a step", "Threshold's error", "Slope's error"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 12)
