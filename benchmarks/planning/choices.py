"""How often best_action is right, and whether it knows. Arguments: racing, calibration."""

import csv
import itertools
import sys

import numpy as np

from support import harness

TARGET = "bench_planning_choices"


def racing() -> None:
    lines = list(csv.reader(harness.run(TARGET, "racing", "300").splitlines()))
    header = ["Coordinates", "Method", "Evaluations", "Rate of picking the best"]
    harness.print_table(header, [[*line[:3], float(line[3])] for line in lines])


def calibration() -> None:
    lines = list(csv.reader(harness.run(TARGET, "calibration", "3000").splitlines()))
    edges = list(itertools.pairwise([0, 0.5, 0.7, 0.9, 0.97, 1]))
    rows = []
    for name, group in itertools.groupby(lines, key=lambda line: line[0]):
        equal, stated, right = np.array([line[1:] for line in group], dtype=float).T
        bins = [(equal == 0) & (low < stated) & (stated <= high) for low, high in edges]
        cells = [f"{stated[kept].mean():.2f} / {right[kept].mean():.2f}" for kept in bins]
        rows.append([name, *cells, f"{np.mean(stated[equal == 1] > 0.95):.1%}"])
    header = ["Stated / right", *(f"{low}-{high}" for low, high in edges), "Equal, above 0.95"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (racing, calibration)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
