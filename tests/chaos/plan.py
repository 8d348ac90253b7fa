"""What a seed decides: each operation, and the order of the faults."""

import random
from dataclasses import dataclass
from datetime import timedelta

SERVICE = "work"
LEASE_SECONDS = 3
TASK_TIMEOUT = timedelta(seconds=3)
"""How soon Temporal gives a workflow task to another worker."""
SLOW_SECONDS = 4
"""Longer than the lease, and than the time for which a caller with a callback is held."""


@dataclass(frozen=True)
class Order:
    """A handler's input."""

    name: str
    seconds: float = 0
    first_run: str = "works"
    """Or `asks for a retry`, or `raises`."""
    declined: bool = False


@dataclass(frozen=True)
class Call:
    order: Order
    operation: str = "inline"
    """`inline` or `backed`, or either with `_once` for the policy `at_most_once`."""
    from_workflow: bool = False
    copies: tuple[str | None, ...] = (None,)
    """For each HTTP client that sends it: how its callback's receiver behaves, if it has one."""

    @property
    def at_most_once(self):
        return self.operation.endswith("_once")


def draw_call(chance: random.Random, name):
    def pick(weights):
        return chance.choices(list(weights), list(weights.values()))[0]

    order = Order(
        name,
        seconds=pick({0: 70, 0.2: 22, SLOW_SECONDS: 8}),
        first_run=pick({"works": 92, "asks for a retry": 5, "raises": 3}),
        declined=chance.random() < 0.1,
    )
    operation = pick({"inline": 55, "inline_once": 25, "backed": 14, "backed_once": 6})
    receivers = {None: 40, "accepts": 45, "fails once": 10, "refuses": 5}
    copies = tuple(pick(receivers) for _ in range(pick({1: 65, 2: 25, 3: 10})))
    return Call(order, operation, from_workflow=chance.random() < 0.2, copies=copies)


def draw_faults(chance: random.Random, kinds, count):
    """Every kind comes once before any comes again."""
    drawn = []
    while len(drawn) < count:
        drawn += chance.sample(kinds, len(kinds))
    return drawn[:count]
