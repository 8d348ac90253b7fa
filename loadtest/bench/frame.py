"""Rounds, medians and bounds."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from statistics import median

Contender = Callable[[int], Awaitable[Mapping[str, float]]]
"""Runs one round of about that many seconds, and gives a figure for each of its metrics."""

Samples = dict[str, dict[str, list[float]]]
"""By contender and metric, a figure for each round."""


class WrongAnswers(Exception):
    """A contender did not do the work, so its speed means nothing."""


@dataclass(frozen=True)
class Bound:
    """On a contender's metric or, with `against`, on its ratio to another's.

    With neither `at_least` nor `at_most`, the figure is only reported.
    """

    metric: str
    contender: str
    against: str | None = None
    at_least: float = 0
    at_most: float = math.inf
    aim: float | None = None

    def figures(self, samples: Samples) -> list[float]:
        """Ratios are taken within a round, so that a machine's slow minute cancels out."""
        ours = samples[self.contender][self.metric]
        if self.against is None:
            return ours
        return [a / b for a, b in zip(ours, samples[self.against][self.metric], strict=True)]

    def is_measured(self, samples: Samples) -> bool:
        """Not if it is against another product that is not installed."""
        return self.against is None or self.against in samples

    def is_met(self, samples: Samples) -> bool:
        return self.at_least <= median(self.figures(samples)) <= self.at_most


async def measure(contenders: Mapping[str, Contender], rounds: int, seconds: int) -> Samples:
    """Every other round runs backwards, so that no contender always follows the same one."""
    samples: Samples = {name: {} for name in contenders}
    order = list(contenders)
    for _ in range(rounds):
        for name in order:
            for metric, figure in (await contenders[name](seconds)).items():
                samples[name].setdefault(metric, []).append(figure)
        order.reverse()
    return samples
