"""catoni_root against SciPy's brentq over NumPy."""

import numpy as np
from scipy.optimize import brentq

from support import harness

ALPHA = 1e-3


def save_values() -> harness.Array:
    values = np.random.default_rng(0).lognormal(0, 1.5, 1_000_000)
    harness.save("catoni", values)
    return values


def scipy_root(values: harness.Array) -> float:
    def influence(centre: float) -> float:
        t = ALPHA * (values - centre)
        return float(np.copysign(np.log1p(np.abs(t) + 0.5 * t * t), t).sum())

    return float(brentq(influence, values.min(), values.max(), xtol=1e-11))


def main() -> None:
    values = save_values()
    ours = harness.measure("bench_information_kernels", "^catoni/1000000")["catoni/1000000"]
    harness.require(abs(ours["value"] - scipy_root(values)) < 1e-10, "the roots differ")
    seconds = harness.best_seconds(lambda: scipy_root(values))
    row = [ours["seconds"] * 1e3, seconds * 1e3, seconds / ours["seconds"]]
    harness.print_table(["Ours, ms", "brentq, ms", "Ratio"], [row])


if __name__ == "__main__":
    main()
