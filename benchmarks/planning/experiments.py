"""The paper's three experiments at full size, as tables and figures. Arguments pick among them.

A program's output is kept in the build folder; delete it there to run the program again.
"""

import json
import os
import subprocess
import sys
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from support import harness
from support.harness import Array

Trials = dict[str, Array]  # by planner: a row for each trial and a column for each step
COLOURS = {"infolith": "C0", "paper": "C1", "Catoni": "C1", "random": "C7", "exact": "black"}


def results(program: str) -> dict[str, Any]:
    path = harness.BUILD / f"{program}.json"
    if not path.exists():
        command = [str(harness.ROOT / "examples" / "run"), program, "--full", "--json"]
        plain = {name: value for name, value in os.environ.items() if name != "INFOLITH_BUILD"}
        path.write_bytes(subprocess.check_output(command, env=plain))
    return dict(json.loads(path.read_text()))


def trials(planners: dict[str, Any]) -> Trials:
    return {name: np.array(curves["trials"]) for name, curves in planners.items()}


def with_error(values: Array, digits: int = 3) -> str:
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1) / np.sqrt(len(values)):.{digits}f}"


def draw(axis: Axes, name: str, curve: Array, faint: bool = False) -> None:
    style, width, label = ("--", 0.7, None) if faint else ("-", 1.5, name)
    steps = np.arange(len(curve)) + 1
    axis.plot(steps, curve, style, color=COLOURS.get(name, "C2"), linewidth=width, label=label)
    axis.set_xlabel("Step")
    axis.locator_params(axis="x", integer=True)
    axis.spines[["top", "right"]].set_visible(False)


def save(figure: Figure, name: str) -> None:
    figure.axes[0].legend(frameon=False)
    harness.FIGURES.mkdir(exist_ok=True)
    figure.savefig(harness.FIGURES / f"{name}.png", dpi=80)


def memory_retention() -> None:
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    rows = []
    for axis, (truth, planners) in zip(axes, results("memory_retention").items(), strict=True):
        for name, values in trials(planners).items():
            low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
            draw(axis, name, median)
            for quartile in (low, high):
                draw(axis, name, quartile, faint=True)
            last = f"{median[-1]:.3f} ({low[-1]:.3f}-{high[-1]:.3f})"
            rows.append([truth, name, last, with_error(values[:, -1])])
        axis.set_title(f"Truth: {truth}")
    axes[0].set_ylabel("Probability of the true model")
    save(figure, "memory_retention")
    harness.print_table(["Truth", "Planner", "Median (quartiles)", "Mean"], rows)


def gaussian_mrf() -> None:
    gained = {name: values[:, -1] for name, values in trials(results("gaussian_mrf")).items()}
    rows = [
        [name, f"{nats.mean():.2f}", with_error(100 * nats / gained["exact"], 1)]
        for name, nats in gained.items()
    ]
    harness.print_table(["Planner", "Nats", "% of exact"], rows)
    print("Catoni less sample mean:", with_error(gained["Catoni"] - gained["sample mean"]), "\n")


def gene_network() -> None:
    measures = {key: trials(planners) for key, planners in results("gene_network").items()}
    titles = {
        "edge_error": "Edge error",
        "roc_area": "ROC area",
        "precision_recall_area": "Precision-recall area",
    }
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    for axis, (key, title) in zip(axes, titles.items(), strict=True):
        for name, values in measures[key].items():
            draw(axis, name, values.mean(axis=0))
        axis.set_title(title)
    save(figure, "gene_network")
    rows = []
    for name, clamped in measures["clamped"].items():
        leads = [measures[key][name] - measures[key]["random"] for key in titles]
        first = np.bincount(clamped[:, 0].astype(int))
        cells = [with_error(lead[:, :5].mean(axis=1)) for lead in leads]
        rows.append([name, *cells, f"{first.argmax()}, in {first.max() / len(clamped):.0%}"])
    harness.print_table(["Steps 1-5, less random's", *titles.values(), "First gene"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory_retention, gaussian_mrf, gene_network)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
