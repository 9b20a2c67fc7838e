"""Wrong intervals of mutual_information on generated problems. Argument: how many problems."""

import sys

from support import harness

if __name__ == "__main__":
    print(harness.run("bench_information_faults", *sys.argv[1:]), end="")
