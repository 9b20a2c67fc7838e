"""Pyro's estimators that train a guide, on the pharmacokinetic model. Training counts as time."""

import math
import time
from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.oed import eig

from information.pyro_peer import Model

BATCH = 256
PRIOR_ENTROPY = 1.5 * math.log(2 * math.pi * math.e * 0.05)


class Guides:
    """Normal distributions with full covariances, which start from a pilot sample's moments.

    The posterior's mean is linear in the outcomes and their asinh, and starts at least squares.
    """

    def __init__(self, model: Model) -> None:
        nodes = pyro.poutine.trace(model).get_trace(torch.zeros(2000, 1)).nodes
        x, y = nodes["x"]["value"], nodes["y"]["value"]
        self.centre, self.root = y.mean(0), torch.linalg.cholesky(y.T.cov())
        self.curved = y.asinh().mean(0), y.asinh().std(0)
        self.weights = torch.linalg.lstsq(self.features(y), x).solution
        self.scatter = torch.linalg.cholesky((x - self.features(y) @ self.weights).T.cov())

    def features(self, y: torch.Tensor) -> torch.Tensor:
        plain = (y - self.centre) / self.root.norm(dim=1)
        curved = (y.asinh() - self.curved[0]) / self.curved[1]
        return torch.cat([torch.ones_like(y[..., :1]), plain, curved], -1)

    @staticmethod
    def normal(centre: torch.Tensor, root: torch.Tensor, shift: torch.Tensor) -> object:
        """The parameters are in units of the starting `root`, which suits one learning rate."""
        size = len(root)
        change = pyro.param("root", torch.eye(size), dist.constraints.lower_cholesky)
        return dist.MultivariateNormal(centre + shift @ root.T, scale_tril=root @ change)

    def marginal(self, design: torch.Tensor, *_: object) -> None:
        shift = pyro.param("shift", torch.zeros(len(self.centre)))
        with pyro.plate_stack("designs", design.shape[:-1]):
            pyro.sample("y", self.normal(self.centre, self.root, shift))

    def posterior(self, seen: dict[str, torch.Tensor], design: torch.Tensor, *_: object) -> None:
        features = self.features(seen["y"])
        shift = features @ pyro.param("shift", torch.zeros_like(self.weights))
        with pyro.plate_stack("designs", design.shape[:-1]):
            pyro.sample("x", self.normal(features @ self.weights, self.scatter, shift))


def by_marginal(model: Model, steps: int, outer: int, optimiser: object) -> float:
    problem = model, torch.zeros(1), "y", "x", BATCH, steps, Guides(model).marginal, optimiser
    return float(eig.marginal_eig(*problem, final_num_samples=10 * outer).detach())


def by_posterior(model: Model, steps: int, outer: int, optimiser: object) -> float:
    problem = model, torch.zeros(1), "y", "x", BATCH, steps, Guides(model).posterior, optimiser
    entropy = eig.posterior_eig(*problem, final_num_samples=10 * outer, eig=False)
    return PRIOR_ENTROPY - float(entropy.detach())


def by_vnmc(model: Model, steps: int, outer: int, optimiser: object) -> float:
    problem = model, torch.zeros(1), "y", "x", (BATCH, 1), steps, Guides(model).posterior, optimiser
    return float(eig.vnmc_eig(*problem, final_num_samples=(outer, math.isqrt(outer) // 2)).detach())


Estimator = Callable[[Model, int, int, object], float]
ESTIMATORS: dict[str, Estimator] = {
    "marginal_eig": by_marginal,
    "posterior_eig": by_posterior,
    "vnmc_eig": by_vnmc,
}


def trial(estimator: Estimator, model: Model, steps: int, outer: int) -> tuple[float, float]:
    """The seconds and the estimate, after `steps` of training. `outer` sets the final sample."""
    pyro.clear_param_store()
    start = time.perf_counter()
    with torch.set_grad_enabled(steps > 0):
        value = estimator(model, steps, outer, pyro.optim.Adam({"lr": 0.003}))
    return time.perf_counter() - start, value
