"""The processor time to compile the README's calls at -O2, beside a small Eigen program."""

import os
import subprocess
import tempfile
from pathlib import Path

from support import harness

COMPILE = ["c++", "-std=c++20", "-O2", f"-I{harness.ROOT}/include", "-isystem/usr/include/eigen3"]
SEPARATE = "-DINFOLITH_SEPARATE_COMPILATION"

MODEL = """il::Rng rng{1};
boost::math::uniform_distribution<> rate{0.05, 1};
auto sensor = il::gaussian_likelihood([](double k, double t) { return std::exp(-k * t); }, 0.05);"""

# For each call, the smallest header that offers it and its statements.
CALLS = {
    "`mutual_information`": (
        "information",
        "sum += il::mutual_information(rate, sensor, 1.0, rng).value;",
    ),
    "`best_action`": ("planning", "sum += il::best_action(rate, sensor, y, rng).probability_best;"),
    "A belief and its `update`": (
        "planning",
        """il::ParticleBelief<double> belief{rate, rng, {.particles = 500}};
        belief.update(sensor, 2.0, 0.41, rng);
        sum += belief.mean();""",
    ),
    "`sparse_regression`": ("regression", "sum += il::sparse_regression(X, y).intercept;"),
}
CALLS["All of them"] = ("infolith", "\n".join(call for _, call in CALLS.values()))


def seconds(header: str, statements: str, *flags: str) -> float:
    has_model = "sensor" in statements
    source = f"""#include <{header}>
    {"#include <boost/math/distributions/uniform.hpp>" if has_model else ""}
    namespace infolith {{}}
    namespace il = infolith;
    double run(const Eigen::MatrixXd& X, const Eigen::VectorXd& y) {{
      double sum = 0;
      {MODEL if has_model else ""}
      {statements}
      return sum;
    }}"""
    command = [*COMPILE, *flags, "-c", "-x", "c++", "-"]
    times = []
    for _ in range(3 if SEPARATE in flags else 1):
        start = os.times().children_user
        subprocess.run([*command, "-o", os.devnull], input=source, text=True, check=True)
        times.append(os.times().children_user - start)
    return min(times)


def precompile(folder: str) -> str:
    """Makes a precompiled infolith.hpp in `folder`, and returns the flag that uses it."""
    header = Path(folder) / "precompiled.hpp"
    header.write_text("#include <infolith/infolith.hpp>\n")
    subprocess.run([*COMPILE, SEPARATE, header, "-o", f"{header}.gch"], check=True)
    return f"--include={header}"


if __name__ == "__main__":
    eigen = seconds("Eigen/Dense", "sum += (X * X.transpose()).llt().solve(y).sum();")
    rows: list[list[object]] = [["`<Eigen/Dense>`: a product and a solve", eigen, "", "", eigen]]
    with tempfile.TemporaryDirectory() as temporary:
        precompiled = precompile(temporary)
        for name, (area, call) in CALLS.items():
            own, whole = f"infolith/{area}.hpp", "infolith/infolith.hpp"
            ways = (own, SEPARATE), (whole, SEPARATE), (whole, SEPARATE, precompiled), (own,)
            rows.append([name, *(seconds(header, call, *flags) for header, *flags in ways)])
    harness.print_table(
        ["Call", "Compiled mode, s", "With `infolith.hpp`", "Precompiled", "Header-only, s"], rows
    )
