"""Wrong choices on generated problems. Arguments: choices or batches, and how many problems."""

import sys

from support import harness

if __name__ == "__main__":
    print(harness.run("bench_planning_faults", *sys.argv[1:]), end="")
