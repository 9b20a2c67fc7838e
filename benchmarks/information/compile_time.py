"""The processor time to compile the README's calls at -O2, beside a small Eigen program."""

import os
import subprocess

from support import harness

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
    includes = [f"-I{harness.ROOT}/include", "-I/usr/include/eigen3"]
    command = ["c++", "-std=c++20", "-O2", *flags, *includes, "-c", "-x", "c++", "-"]
    start = os.times().children_user
    subprocess.run([*command, "-o", os.devnull], input=source, text=True, check=True)
    return os.times().children_user - start


if __name__ == "__main__":
    eigen = seconds("Eigen/Dense", "sum += (X * X.transpose()).llt().solve(y).sum();")
    rows: list[list[object]] = [["`<Eigen/Dense>`: a product and a solve", eigen, eigen, eigen]]
    for name, (area, call) in CALLS.items():
        compiled = seconds(f"infolith/{area}.hpp", call, SEPARATE)
        whole = seconds("infolith/infolith.hpp", call, SEPARATE)
        header_only = seconds(f"infolith/{area}.hpp", call)
        rows.append([name, compiled, whole, header_only])
    harness.print_table(["Call", "Compiled mode, s", "With `infolith.hpp`", "Header-only, s"], rows)
