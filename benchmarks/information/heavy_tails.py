"""robust_mean's error and coverage beside the sample mean's, at n = 200 and confidence 0.99."""

import math

import numpy as np

from support import harness

MEANS = {
    "Student's t, 2.5 degrees": 0.0,
    "Lognormal, σ = 1.5": math.exp(1.125),
    "Pareto, 2.2": 2.2 / 1.2,
    "Normal": 0.0,
}

if __name__ == "__main__":
    harness.run("bench_information_propositions", "robust")
    rows = []
    for kind, (name, mean) in enumerate(MEANS.items()):
        robust, plain, lower, upper = (harness.load(f"runs{kind}") - mean).T
        ratio = np.quantile(np.abs(robust), 0.999) / np.quantile(np.abs(plain), 0.999)
        covered = np.mean((lower <= 0) & (upper >= 0))
        rows.append([name, float(ratio), float(robust.mean()), f"{covered:.2%}"])
    harness.print_table(["Values", "99.9% error, of the sample mean's", "Bias", "Coverage"], rows)
