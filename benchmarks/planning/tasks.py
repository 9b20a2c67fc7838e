"""The eight adaptive experiments of TestBED beside their published values, and 15 fixed times.

Arguments: the parts to run, of "tasks" and "times". The default is both.
"""

import json
import sys
from typing import NamedTuple

import matplotlib.pyplot as plt

from support import harness


class Task(NamedTuple):
    """The published values are from Table 13 of arXiv 2611.06633, in nats."""

    name: str
    title: str
    random: float
    best: float
    rollouts: int  # of our policy


TASKS = [
    Task("location", "Location finding", 8.300, 18.563, 160),
    Task("ces", "CES", 9.697, 15.767, 560),
    Task("discounting", "Discounting", 2.061, 4.811, 1900),
    Task("pharmacokinetic", "Pharmacokinetic", 3.370, 4.079, 800),
    Task("michaelis_menten", "Michaelis-Menten", 4.975, 6.010, 800),
    Task("pendulum", "Pendulum", 2.340, 3.982, 100),
    Task("cart", "Cart and pole", 4.728, 7.186, 100),
    Task("double_pendulum", "Double pendulum", 8.468, 12.310, 180),
]
RANDOM_ROLLOUTS = 600

Result = dict[str, float]


def run(name: str, policy: str, count: int) -> Result:
    """Runs one case, and keeps its result so that an interrupted run can go on."""
    kept = harness.BUILD / "tasks" / f"{name}-{policy}-{count}.json"
    binary = harness.build("bench_planning_tasks")
    if not kept.exists() or kept.stat().st_mtime < binary.stat().st_mtime:
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(harness.run(binary.name, name, policy, str(count)))
    result: Result = json.loads(kept.read_text())
    return result


def draw(ours: list[Result]) -> None:
    figure, axes = plt.subplots(2, 4, figsize=(9, 4.2), layout="constrained")
    for panel, task, own in zip(axes.flat, TASKS, ours, strict=True):
        bars = panel.bar(
            ["Random", "Record", "infolith"],
            [task.random, task.best, own["value"]],
            color=["0.8", "0.55", "C0"],
        )
        panel.errorbar(2, own["value"], 2 * own["error"], color="black")
        panel.bar_label(bars, fmt="%.2f", label_type="center")
        panel.set(title=task.title + ("" if "gap" in own else "*"), yticks=[])
        panel.spines[["top", "left", "right"]].set_visible(False)
    figure.supxlabel(
        "Nats from a whole experiment, with two standard errors.  *By the Fisher formula.",
        size="medium",
    )
    figure.savefig(harness.FIGURES / "tasks.png", dpi=100)


def tasks() -> None:
    def with_error(result: Result) -> str:
        return f"{result['value']:.2f} ± {result['error']:.2f}"

    ours = [run(task.name, "ours", task.rollouts) for task in TASKS]
    harness.print_table(
        ["Task", "Random: published", "Ours", "Record", "Ours", "Gap", "Flagged", "ms", "Plan, s"],
        [
            [
                task.title,
                f"{task.random:.3f}",
                with_error(run(task.name, "random", RANDOM_ROLLOUTS)),
                f"{task.best:.3f}",
                with_error(own),
                own.get("gap", ""),
                f"{own['degenerate']} of {task.rollouts}" if "degenerate" in own else "",
                1e3 * own["step"],
                own["planning"],
            ]
            for task, own in zip(TASKS, ours, strict=True)
        ],
    )
    draw(ours)


def times() -> None:
    keys = ["seconds", "value", "lower", "upper", "check", "check_error"]
    designs = [run("times", "ours", seed) for seed in (1, 2, 3)]
    harness.print_table(keys, [[str(design[key]) for key in keys] for design in designs])


if __name__ == "__main__":
    for part in (tasks, times):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
