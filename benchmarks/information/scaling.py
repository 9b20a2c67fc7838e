"""Time and peak memory of each call at its usual size and beyond, each in a process of its own."""

from information.speed_catoni import save_values
from support import harness

CASES = {
    "nested/4/4000": "`nested_information`, 4 outputs, N = M = 4000",
    "nested/4/40000": "the same, N = M = 40,000",
    "nested/4/200000": "the same, N = M = 200,000",
    "drug_nested/0": "the same, 15 outputs, N = M = 4000",
    "drug_nested/1": "the same with noise that varies with the prediction",
    "cubic/20": "`mutual_information` on the grid, tolerance 0.02",
    "cubic/2": "the same, tolerance 0.002",
    "robust_mean/100000": "`robust_mean` of 100,000 values",
    "robust_mean/1000000": "the same of 1,000,000",
}

if __name__ == "__main__":
    save_values()
    rows = []
    for name, title in CASES.items():
        case = harness.measure("bench_information_kernels", f"^{name}/", 1)[name]
        rows.append([title, case["seconds"] * 1e3, case["megabytes"]])
    harness.print_table(["Call", "ms", "Peak MB"], rows)
