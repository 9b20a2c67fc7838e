"""glmnet and susieR, in one R process that stays alive between fits."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from regression.common import Model
from support import harness
from support.harness import Array

FAMILIES = {"logistic": "binomial"}


@dataclass
class Answer:
    model: Model
    seconds: float
    findings: Array  # of susieR: each column's probability, and the number of its set or 0


@cache
def server() -> subprocess.Popen[str]:
    script = Path(__file__).with_name("peers.R")
    command = [os.environ.get("RSCRIPT", "Rscript"), str(script), str(harness.ARRAYS)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(request: str, **arrays: Array | None) -> Answer:
    for name, values in arrays.items():
        if values is not None:
            harness.save(name, values)
    process = server()
    assert process.stdin is not None
    assert process.stdout is not None
    print(request, file=process.stdin, flush=True)
    seconds = process.stdout.readline()
    if not seconds:
        raise RuntimeError("R stopped; it needs the packages glmnet, survival and susieR")
    answer = harness.load("answer")
    return Answer(Model(answer[:-1, 0], answer[-1, 0]), float(seconds), answer[:-1, 1:])


def glmnet(
    x: Array, y: Array, family: str = "gaussian", event: Array | None = None, alpha: float = 1
) -> Answer:
    """cv.glmnet at lambda.min with five folds, which takes half the time of its default ten."""
    return ask(f"glmnet {FAMILIES.get(family, family)} {alpha} 5", x=x, y=y, event=event)


def susie(x: Array, y: Array, effects: int = 10) -> Answer:
    return ask(f"susie {effects}", x=x, y=y)
