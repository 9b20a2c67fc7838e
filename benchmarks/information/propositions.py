"""Draws Props. 1-3 of Zheng, Pacheco and Fisher for x ~ N(0, 1) plus Gaussian noise."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from support import harness

INNER_SIZES = [5, 10, 20, 50, 100, 200]
SETTINGS = [(sd, 2000, inner, 200) for sd in (1.0, 0.1) for inner in INNER_SIZES]
SETTINGS += [(1.0, 400, 400, 1000), (1.0, 100, 50, 10000)]


def truth(sd: float) -> float:
    return 0.5 * math.log1p(1 / sd**2)


def draw_bias(axes: Axes) -> None:
    sizes = np.array(INNER_SIZES)
    for k, sd in enumerate((1.0, 0.1)):
        runs = [harness.load(f"runs{k * len(sizes) + j}")[:, 1] for j in range(len(sizes))]
        bias = [float(run.mean()) - truth(sd) for run in runs]
        errors = [2 * stats.sem(run) for run in runs]
        axes.errorbar(sizes, bias, errors, fmt="o", color=f"C{k}", label=f"noise sd {sd:g}")
        axes.plot(sizes, 1 / sd**2 / (2 * sizes), color=f"C{k}")
        harness.print_table(["M", *map(str, sizes)], [[f"bias at sd {sd:g}", *bias]])
    axes.set(xscale="log", yscale="log", xlabel="M", title="Prop. 1: bias, and χ²/2M (lines)")


def draw_normal_limit(axes: Axes) -> None:
    runs = harness.load(f"runs{len(SETTINGS) - 2}")
    scores = (runs[:, 0] - truth(1)) / runs[:, 3]
    grid = np.linspace(-4, 4, 200)
    axes.hist(scores, 30, density=True, color="0.8", label="N = M = 400")
    axes.plot(grid, stats.norm.pdf(grid), label="N(0, 1)")
    axes.set(xlabel="error / standard error", title="Prop. 2: the normal limit")
    print(f"Scores: mean {scores.mean():.3f}, standard deviation {scores.std():.3f}\n")


def draw_exceedance(axes: Axes) -> None:
    """Each bound is centred on the estimate's expectation, I + b, and uses the true variance."""
    runs = harness.load(f"runs{len(SETTINGS) - 1}")
    count = SETTINGS[-1][1]
    centre, variance = runs[:, 1].mean(), runs[:, 1].var() * count
    allowed = np.geomspace(0.02, 0.9, 25)
    level = 1 + np.log(2 / allowed)
    catoni = 2 * level * np.sqrt(variance / (2 * count)) / (1 + np.sqrt(1 - 2 * level / count))
    chebyshev = np.sqrt(variance / (count * allowed))
    for column, widths, name in ((0, catoni, "Catoni"), (1, chebyshev, "Chebyshev")):
        rates = (np.abs(runs[:, column, None] - centre) > widths).mean(axis=0)
        axes.loglog(allowed[rates > 0], rates[rates > 0], ".-", label=name)
    axes.loglog(allowed, allowed, "k:", label="allowed")
    axes.set(xlabel="2ε", title="Prop. 3: share outside the bound")


if __name__ == "__main__":
    harness.save("settings", SETTINGS)
    harness.run("bench_information_propositions")
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
    for draw, panel in zip((draw_bias, draw_normal_limit, draw_exceedance), panels, strict=True):
        draw(panel)
        panel.legend(frameon=False, fontsize="small")
    figure.savefig(harness.FIGURES / "propositions.png", dpi=90)
