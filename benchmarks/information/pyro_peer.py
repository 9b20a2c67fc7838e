"""Pyro's nested Monte Carlo estimator, in float32."""

from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.oed.eig import nmc_eig

pyro.enable_validation(False)
torch.set_grad_enabled(False)

Model = Callable[[torch.Tensor], None]


def normal_model(dimension: int) -> Model:
    def model(design: torch.Tensor) -> None:
        with pyro.plate_stack("designs", design.shape[:-1]):
            x = pyro.sample("x", dist.Normal(torch.zeros(dimension), 1.0).to_event(1))
            pyro.sample("y", dist.Normal(x, 1.0).to_event(1))

    return model


def cubic_model(design: torch.Tensor) -> None:
    with pyro.plate_stack("designs", design.shape[:-1]):
        x = pyro.sample("x", dist.Uniform(0.0, 1.0))
        pyro.sample("y", dist.Normal(x * x * x + x * 0.44932896, 0.01))  # exp(-0.8), at d = 1


def drug_model(varying: bool) -> Model:
    times = 0.94 * 1.25 ** torch.arange(15.0)
    centre = torch.tensor([1.0, 0.1, 20.0]).log()

    def model(design: torch.Tensor) -> None:
        with pyro.plate_stack("designs", design.shape[:-1]):
            x = pyro.sample("x", dist.Normal(centre, 0.05**0.5).to_event(1)).exp()
            rise, fall, volume = x[..., 0:1], x[..., 1:2], x[..., 2:3]
            curve = (-fall * times).exp() - (-rise * times).exp()
            mean = 400 / volume * rise / (rise - fall) * curve
            noise = (0.1 + 0.01 * mean * mean).sqrt() if varying else 0.1
            pyro.sample("y", dist.Normal(mean, noise).to_event(1))

    return model


def estimate(model: Model, outer: int, inner: int, batch: int | None = None) -> float:
    """`nmc_eig` in calls of `batch` outer samples, whose arrays then fit the cache."""
    size = min(outer, batch or outer)
    calls = [nmc_eig(model, torch.zeros(1), "y", "x", size, inner) for _ in range(outer // size)]
    return float(torch.stack(calls).mean())
