"""Time and peak memory of the planning calls at their usual size and at ten times it."""

from support import harness

CASES = [
    ("`update`, mean of 100", "updates", 2000, "particles"),
    ("`update`, mean of a long loop", "history", 1000, "updates"),
    ("`update` without a move, one thread", "reweighting", 2000, "particles"),
    ("The same by hand", "by_hand", 2000, "particles"),
    ("`Planner` step, 101 actions", "planner", 2000, "particles"),
    ("`best_action`, Bernoulli, 100 actions", "bernoulli", 2000, "particles"),
    ("`best_action`, Gaussian, 100 actions", "gaussian", 2000, "particles"),
    ("`best_action`, Gaussian", "actions", 100, "actions"),
    ("`best_action_in_box`, Gaussian", "box", 2048, "samples"),
    ("`best_batch` of 3, Gaussian", "batch", 20, "actions"),
    ("`policy_information`, 30 steps, no density", "policy", 20_000, "inner"),
]


def measure(case: str, size: int) -> tuple[float, float]:
    """Milliseconds for one call, and the process's peak memory in MB."""
    seconds, megabytes = harness.run("bench_planning_loops", case, str(size)).split()
    return 1e3 * float(seconds), float(megabytes)


if __name__ == "__main__":
    rows = [
        [title, f"{size} {unit}", *measure(case, size), *measure(case, 10 * size)]
        for title, case, size, unit in CASES
    ]
    harness.print_table(["Call", "1x", "ms", "MB", "ms at 10x", "MB at 10x"], rows)
