"""mutual_information over many seeds. Arguments: seeds, a factor on the tolerances, a name."""

import sys

from support import harness

if __name__ == "__main__":
    print(harness.run("bench_information_calibration", *sys.argv[1:]))
