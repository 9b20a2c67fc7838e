"""A simulator that takes 1 ms, on one MPI rank and on two."""

import os
import subprocess

from support import harness

PROGRAM = harness.ROOT / ".build" / "examples" / "bin" / "slow_simulator"
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def run(ranks: int) -> tuple[float, str]:
    """The seconds of the call alone, and its answer with every digit."""
    command = ["mpirun", "-n", str(ranks), str(PROGRAM)]
    words = subprocess.check_output(command, env=ENVIRONMENT, text=True).split()
    return float(words[-2]), words[0]


if __name__ == "__main__":
    build = [str(harness.ROOT / "examples" / "run"), "slow_simulator", "--help"]
    subprocess.check_output(build, env=os.environ | {"INFOLITH_BUILD": str(PROGRAM.parents[1])})
    (one, answer), (two, other) = (min(run(ranks) for _ in range(3)) for ranks in (1, 2))
    harness.require(answer == other, f"{answer} on one rank and {other} on two")
    harness.print_table(["One rank, s", "Two ranks, s", "Ratio"], [[one, two, one / two]])
