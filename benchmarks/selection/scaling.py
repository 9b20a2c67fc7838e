"""Time and peak memory of selection and projection at their usual size and at ten times that."""

from support import harness

SIZES = {
    "facility_location": 10_000,
    "sensor_information": 10_000,
    "match_moments": 100_000,
    "sparse_projection": 10_000,
}


def fastest(case: str, size: int) -> list[float]:
    (result,) = harness.measure("bench_selection_calls", f"scaling/{case}/{size}/", 2).values()
    return [result["seconds"], result["megabytes"]]


def main() -> None:
    rows = [[case, n, *fastest(case, n), *fastest(case, 10 * n)] for case, n in SIZES.items()]
    harness.print_table(["Call", "n", "s", "MB", "s at 10 n", "MB at 10 n"], rows)


if __name__ == "__main__":
    main()
