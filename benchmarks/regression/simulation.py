"""The two sweeps of Koyejo et al. (2014), drawn into docs/figures/regression_simulation.png."""

from collections import defaultdict

import matplotlib.pyplot as plt
import numpy as np
from sklearn import linear_model as linear
from sklearn.metrics import roc_auc_score

from regression.common import Model, ours, peer
from support import harness
from support.harness import Array

EFFECTS, TEST_ROWS, REPEATS = 20, 200, 10
COLUMNS, ARD_COLUMNS = 10_000, 500  # ARD forms a square matrix of the columns at every step.
ROWS, DECIBELS = (100, 200, 300, 400), (40, 30, 20, 10, 0, -10)


def trial(rows: int, decibels: int, seed: int) -> dict[str, tuple[float, float]]:
    """Each method's support AUC, from the sizes of its coefficients, and its test R²."""
    rng = np.random.default_rng(seed)
    truth = np.zeros(COLUMNS)
    truth[rng.choice(ARD_COLUMNS, EFFECTS, replace=False)] = rng.standard_normal(EFFECTS)
    z = rng.standard_normal((rows + TEST_ROWS, COLUMNS))
    noise = np.linalg.norm(truth) * 10 ** (-decibels / 20)
    outcomes = z @ truth + noise * rng.standard_normal(len(z))
    x, y = z[:rows], outcomes[:rows]
    projected, thresholded, whole = ours(x, y, "spike", size=EFFECTS).models
    models = {
        "Sparse-G": ours(x, y).models[0],
        "Spike and slab, whole": whole,
        "Spike and slab, above 0.5": thresholded,
        "Spike and slab, projected": projected,
        "Lasso": peer(linear.LassoCV(cv=5, alphas=25, eps=5e-3, tol=1e-3), x, y),
        "Ridge": peer(linear.RidgeCV(np.logspace(0, 6, 13)), x, y),
        f"ARD, on {ARD_COLUMNS} columns": peer(
            linear.ARDRegression(max_iter=50), x[:, :ARD_COLUMNS], y
        ),
    }

    def judge(model: Model) -> tuple[float, float]:
        seen = len(model.coefficients)
        area = roc_auc_score(truth[:seen] != 0, np.abs(model.coefficients))
        return float(area), model.r_squared(z[rows:, :seen], outcomes[rows:])

    return {name: judge(model) for name, model in models.items()}


def mean_scores(rows: int, decibels: int) -> dict[str, Array]:
    scores = defaultdict(list)
    for seed in range(REPEATS):
        for name, pair in trial(rows, decibels, seed).items():
            scores[name].append(pair)
    return {name: np.mean(pairs, axis=0) for name, pairs in scores.items()}


def main() -> None:
    sweeps = [[(rows, 20) for rows in ROWS], [(200, decibels) for decibels in DECIBELS]]
    scores = {point: mean_scores(*point) for point in sorted({*sweeps[0], *sweeps[1]})}
    names = list(scores[200, 20])
    figure, axes = plt.subplots(
        2, 2, figsize=(8, 6.2), sharex="col", sharey="row", layout="constrained"
    )
    for column, sweep in enumerate(sweeps):
        for row in range(2):
            for name, style in zip(names, ("o-", "s-", "v-", "^-", "D-", "x-", "+--"), strict=True):
                values = [scores[point][name][row] for point in sweep]
                places = [point[column] for point in sweep]
                axes[row, column].plot(places, values, style, label=name, markersize=4)
            axes[row, column].grid(alpha=0.3)
    axes[0, 0].set(ylabel="Support AUC")
    axes[1, 0].set(xlabel="Rows, at 20 dB", ylabel="Test R²", ylim=(-0.3, 1.05))
    axes[1, 1].set(xlabel="Signal to noise in dB, at 200 rows", xlim=(43, -13))
    figure.legend(handles=axes[0, 0].lines, loc="outside upper center", ncols=3, frameon=False)
    harness.FIGURES.mkdir(exist_ok=True)
    figure.savefig(harness.FIGURES / "regression_simulation.png", dpi=90)
    cells = [[*point, *(found[name][1] for name in names)] for point, found in scores.items()]
    harness.print_table(["Rows", "dB", *names], cells)


if __name__ == "__main__":
    main()
