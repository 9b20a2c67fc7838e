"""What every benchmark driver needs: our binaries, shared arrays, a clock and a table."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
FIGURES = ROOT / "docs" / "figures"
BUILD = Path(os.environ.get("INFOLITH_BUILD", ROOT / ".build" / "benchmarks"))
ARRAYS = Path(os.environ.get("INFOLITH_ARRAYS", BUILD / "arrays"))


def save(name: str, values: ArrayLike) -> None:
    """Writes a vector or matrix for `bench::load`: its shape, then doubles column by column."""
    array = np.asarray(values, dtype=np.float64)
    matrix = array.reshape(len(array), -1)
    ARRAYS.mkdir(parents=True, exist_ok=True)
    with (ARRAYS / f"{name}.array").open("wb") as file:
        np.array(matrix.shape, dtype=np.int64).tofile(file)
        matrix.ravel(order="F").tofile(file)


def load(name: str) -> Array:
    """Reads a matrix that `bench::save` wrote."""
    with (ARRAYS / f"{name}.array").open("rb") as file:
        shape = np.fromfile(file, dtype=np.int64, count=2)
        return np.fromfile(file, dtype=np.float64).reshape(shape, order="F")


@cache
def build(target: str) -> Path:
    """Builds one of our binaries if it is stale."""
    subprocess.run(["ninja", "--quiet", "-C", BUILD, target], check=True, stdout=sys.stderr)
    return BUILD / "bin" / target


def run(target: str, *arguments: str) -> str:
    """Builds and runs one of our binaries, and returns its standard output."""
    ARRAYS.mkdir(parents=True, exist_ok=True)
    return subprocess.run(
        [build(target), *arguments],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"INFOLITH_ARRAYS": str(ARRAYS)},
    ).stdout


def measure(target: str, pattern: str = ".", repeats: int = 3) -> dict[str, dict[str, Any]]:
    """The fastest repeat of each Google Benchmark case by name: its counters and `seconds`."""
    report = run(
        target,
        "--benchmark_format=json",
        f"--benchmark_filter={pattern}",
        f"--benchmark_repetitions={repeats}",
        "--benchmark_min_time=0.1",
    )
    units = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
    cases = [case for case in json.loads(report)["benchmarks"] if case["run_type"] == "iteration"]
    for case in cases:
        case["seconds"] = case["real_time"] * units[case["time_unit"]]
    cases.sort(key=lambda case: -case["seconds"])
    return {case["run_name"].removesuffix("/real_time"): case for case in cases}


def best_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """A peer's fastest call. With two repeats or more, that leaves out its warm-up."""
    best = math.inf
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
        if best > 10:  # a warm-up is small beside that
            break
    return best


def require(holds: bool, complaint: str) -> None:
    """Stops the benchmark when the answers disagree, because the ratio would then mean nothing."""
    if not holds:
        sys.exit(f"The answers disagree: {complaint}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, with floats to three significant digits."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
