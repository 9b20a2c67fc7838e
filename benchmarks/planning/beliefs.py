"""Calibration of beliefs on generated problems. Arguments: their number, and their least modes."""

import sys

from support import harness

if __name__ == "__main__":
    print(harness.run("bench_planning_beliefs", *sys.argv[1:]), end="")
