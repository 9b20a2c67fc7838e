"""Time and peak memory of each call at its usual size and at ten times that."""

from regression.common import study
from support import harness

CASES = (
    ("Greedy, all given", ("fixed", "greedy"), 500, 10_000, 20),
    ("Greedy, all given", ("fixed", "greedy"), 500, 100_000, 20),
    ("Greedy, all given", ("fixed", "greedy"), 5000, 10_000, 20),
    ("Greedy, all given", ("fixed", "greedy"), 1000, 400_000, 50),
    ("Greedy, all given", ("fixed", "greedy"), 126, 100_000, 300),
    ("Size given", ("sized",), 126, 100_000, 300),
    ("Automatic", (), 500, 10_000, 20),
    ("Automatic", (), 500, 100_000, 20),
    ("Automatic", (), 100_000, 200, 20),
    ("Automatic", (), 1_000_000, 200, 20),
    ("Spike and slab", ("spike",), 500, 10_000, 20),
    ("Spike and slab", ("spike",), 500, 100_000, 20),
)


def main() -> None:
    rows = []
    for name, words, *shape in CASES:
        run = study("generate", *map(str, shape), *words)
        table = 8 * shape[0] * shape[1]
        beyond = run.peak_bytes - table
        sizes = [f"{length:,}" for length in shape]
        rows.append(
            [
                name,
                *sizes,
                run.seconds,
                round(table / 1e6),
                f"{beyond / 1e6:.0f} ({beyond / table:.0%})",
            ]
        )
    harness.print_table(
        ["Call", "Rows", "Columns", "k", "Seconds", "X, MB", "Peak beyond X, MB"], rows
    )


if __name__ == "__main__":
    main()
