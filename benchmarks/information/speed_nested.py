"""nested_information against Pyro and JAX, per pair, and the kernel against the machine."""

from functools import partial

import jax
import jax.numpy as jnp

from information import pyro_peer
from support import harness

BINARY = "bench_information_kernels"
SIZE = 4000
DIMENSIONS = (1, 4, 16, 64)


@partial(jax.jit, static_argnums=(1, 2, 3))
def jax_nested(key: jax.Array, dimension: int, product: bool, rows: int) -> jax.Array:
    """The whole estimator: by a matrix product or by differences, `rows` outcomes at a time."""
    x, noise, inner = jax.random.normal(key, (3, SIZE, dimension))

    def log_sums(y: jax.Array) -> jax.Array:
        if product:
            logs = y @ inner.T - 0.5 * (inner**2).sum(1)
            return jax.nn.logsumexp(logs, axis=1) - 0.5 * (y**2).sum(1)
        return jax.nn.logsumexp(-0.5 * ((y[:, None] - inner) ** 2).sum(2), axis=1)

    sums = jax.lax.map(log_sums, (x + noise).reshape(-1, rows, dimension)).ravel()
    return jnp.mean(-0.5 * (noise**2).sum(1) - sums) + jnp.log(SIZE)


def time_jax(dimension: int, product: bool) -> tuple[float, float]:
    """The seconds of one form at its best tiling, and its mean answer."""

    def call(rows: int, seed: int = 0) -> float:
        return float(jax_nested(jax.random.key(seed), dimension, product, rows))

    tilings = (50, 250, SIZE) if product or dimension <= 16 else (50, 250)
    seconds, best = min((harness.best_seconds(partial(call, rows), 6), rows) for rows in tilings)
    return seconds, sum(call(best, seed) for seed in range(4)) / 4


def time_pyro(dimension: int) -> tuple[float, float]:
    """Pyro's seconds for SIZE x SIZE pairs at its best batch size, and its answer."""
    model = pyro_peer.normal_model(dimension)
    seconds, batch = min(
        (harness.best_seconds(partial(pyro_peer.estimate, model, n, SIZE), 3) * SIZE / n, n)
        for n in (16, 64, 250, 1000)
        if n * dimension <= 4000
    )
    return seconds, pyro_peer.estimate(model, 1000, SIZE, batch)


def compare_with_peers() -> None:
    ours = harness.measure(BINARY, f"^nested/.*/{SIZE}/")
    rows = []
    for dimension in DIMENSIONS:
        case = ours[f"nested/{dimension}/{SIZE}"]
        peers = time_pyro(dimension), time_jax(dimension, False), time_jax(dimension, True)
        row: list[object] = [dimension, case["seconds"] * 1e3]
        for seconds, value in peers:
            # A term's standard deviation is below sqrt(2 d), and each peer averages 1000 or more.
            allowed = 4 * (2 * dimension / 1000) ** 0.5
            harness.require(abs(value - case["value"]) < allowed, f"{value} and {case['value']}")
            row += [seconds * 1e3, seconds / case["seconds"]]
        rows.append(row)
    names = ["Pyro, ms", "Ratio", "JAX by differences", "Ratio", "JAX by a product", "Ratio"]
    harness.print_table(["Dimension", "Ours, ms", *names], rows)


def compare_with_limits() -> None:
    cases = harness.measure(BINARY, "^(kernel|limit|custom)")
    seconds = {name: case["seconds"] for name, case in cases.items()}
    exp = min(seconds["limit_exp/0"], seconds["limit_exp/1"]) / 4096
    multiply_add = seconds["limit_product"] / 384**3
    print(f"One thread: {exp * 1e9:.3f} ns an exp, {2e-9 / multiply_add:.0f} GFLOP/s\n")
    rows = []
    for dimension in DIMENSIONS:
        pair = seconds[f"kernel/{dimension}"] / SIZE**2
        limit = exp + dimension * multiply_add
        rows.append([dimension, pair * 1e9, limit * 1e9, f"{limit / pair:.0%}"])
    harness.print_table(["Dimension", "Kernel, ns a pair", "Limit", "Share"], rows)
    difference = cases["custom"]["value"] - cases["custom_by_hand"]["value"]
    harness.require(abs(difference) < 0.08, f"the custom likelihood differs by {difference}")
    ratio = seconds["custom_by_hand"] / seconds["custom"]
    print(f"A custom likelihood runs {ratio:.2f} times as fast as a hand-written loop\n")


if __name__ == "__main__":
    compare_with_limits()
    compare_with_peers()
