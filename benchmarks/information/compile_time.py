"""The processor time to compile a program of one call at -O2, beside a small Eigen program."""

import os
import subprocess

from support import harness

PROBLEM = """il::Rng rng{1};
boost::math::uniform_distribution<> prior{0, 1};
auto sensor = il::gaussian_likelihood([](double x, double d) { return x * d; }, 0.1);"""

PROGRAMS = {
    "Eigen/Dense": ("", "(X * X.transpose()).llt().solve(y).sum()"),
    "infolith/robust.hpp": ("", "il::robust_mean(y).value"),
    "infolith/selection.hpp": ("", "il::greedy_select(il::FacilityLocation(X), 9).value"),
    "infolith/regression.hpp": ("", "il::sparse_regression(X, y).intercept"),
    "infolith/information.hpp": (PROBLEM, "il::mutual_information(prior, sensor, 1.0, rng).value"),
    "infolith/planning.hpp": (PROBLEM, "il::best_action(prior, sensor, y, rng).probability_best"),
}


def seconds(header: str, setup: str, call: str) -> float:
    source = f"""#include <{header}>
    {"#include <boost/math/distributions/uniform.hpp>" if setup else ""}
    namespace infolith {{}}
    namespace il = infolith;
    double run(const Eigen::MatrixXd& X, const Eigen::VectorXd& y) {{ {setup} return {call}; }}"""
    includes = [f"-I{harness.ROOT}/include", "-I/usr/include/eigen3"]
    command = ["c++", "-std=c++20", "-O2", *includes, "-c", "-x", "c++", "-", "-o", os.devnull]
    start = os.times().children_user
    subprocess.run(command, input=source, text=True, check=True)
    return os.times().children_user - start


if __name__ == "__main__":
    times = {header: seconds(header, *parts) for header, parts in PROGRAMS.items()}
    rows = [[f"`<{name}>`", time, time / times["Eigen/Dense"]] for name, time in times.items()]
    harness.print_table(["Header", "Seconds", "Ratio"], rows)
