"""What a seed decides: each operation, and the order of the faults."""

import math
import random
from dataclasses import dataclass, replace
from datetime import timedelta

from tests.chaos.journal import ballast

SERVICE = "work"
LEASE_SECONDS = 3
PLACES = 100
"""How many handlers a gateway runs at once. It is low, so that a neighbour can take them all."""
CAP = 4
"""The `max_concurrency` of the operation `in_turn`, which is also serialized by account."""
TASK_TIMEOUT = timedelta(seconds=3)
"""How soon Temporal gives a workflow task to another worker."""
SLOW_SECONDS = 4
"""Longer than the lease, and than the time for which a caller with a callback is held."""

_SIZES = {0: 985, 100_000: 12, 1_000_000: 2.5, 3_000_000: 0.5}
_LARGEST_FOR_TEMPORAL = 100_000
_ACCOUNTS = 8


@dataclass(frozen=True)
class Order:
    """A handler's input."""

    name: str
    seconds: float | None = 0
    """With None the work goes on until it is stopped, so a lost cancel leaves no outcome."""
    first_run: str = "works"
    """Or `asks for a retry`, or `raises`."""
    declined: bool = False
    heeds_cancel: bool = False
    """Whether a handler stops when it is asked to. A workflow always does."""
    ballast: str = ""
    """It comes back in the result."""
    account: str | None = None


@dataclass(frozen=True)
class Call:
    order: Order
    operation: str = "inline"
    """`inline` or `backed`, or either with `_once` for `at_most_once`, or `in_turn`."""
    from_workflow: bool = False
    copies: tuple[str | None, ...] = (None,)
    """For each HTTP client that sends it: how its callback's receiver behaves, if it has one."""
    cancel_after: float | None = None
    """Seconds from when its first caller has the token."""
    timeout: float | None = None
    """Its `Operation-Timeout` in seconds."""

    @property
    def at_most_once(self):
        return self.operation.endswith("_once")


@dataclass(frozen=True)
class Wave:
    calls: list[Call]
    bait: Call
    """A slow call, which is sent just before the faults."""
    faults: tuple[str, ...]


def draw_waves(chance: random.Random, operations, columns, in_turn):
    """Each wave has one fault from each column. A longer run has both more and larger waves."""
    count = min(max(*map(len, columns), round(math.sqrt(operations) / 3)), operations)
    names = [f"order-{number}" for number in range(operations)]
    schedule = zip(*(_draw_faults(chance, kinds, count) for kinds in columns), strict=True)
    return [
        Wave(
            [
                _maybe_in_turn(_draw_call(chance, name), in_turn)
                for name in names[count + number :: count]
            ],
            Call(Order(names[number], SLOW_SECONDS)),
            faults,
        )
        for number, faults in enumerate(schedule)
    ]


def _draw_call(chance, name):
    def pick(weights):
        return chance.choices(list(weights), list(weights.values()))[0]

    operation = pick({"inline": 58, "inline_once": 34, "backed": 5, "backed_once": 3})
    from_workflow, size = chance.random() < 0.08, pick(_SIZES)
    if from_workflow or operation.startswith("backed"):
        size = min(size, _LARGEST_FOR_TEMPORAL)
    order = Order(
        name,
        seconds=pick({0: 72, 0.2: 23, SLOW_SECONDS: 5}),
        first_run=pick({"works": 92, "asks for a retry": 5, "raises": 3}),
        declined=chance.random() < 0.1,
        heeds_cancel=chance.random() < 0.5,
        ballast=ballast(size),
    )
    receivers = {None: 40, "accepts": 45, "fails once": 10, "refuses": 5}
    copies = tuple(pick(receivers) for _ in range(pick({1: 65, 2: 25, 3: 10})))
    call = Call(order, operation, from_workflow, copies)

    stopped_by = pick({"": 90, "cancel": 4, "deadline": 4, "cancel and deadline": 2})
    if stopped_by:
        # Some of the work that ends by itself does so just as the cancel or the deadline comes.
        seconds = pick({None: 30, 1.5: 15, 3: 25, SLOW_SECONDS: 30})
        heeds_cancel = order.heeds_cancel or seconds is None
        call = replace(call, order=replace(order, seconds=seconds, heeds_cancel=heeds_cancel))
    if "cancel" in stopped_by:
        call = replace(call, cancel_after=chance.choice([0, 0.5, 1]))
    if "deadline" in stopped_by:  # It counts from the 201, which takes a callback.
        copies = (copies[0] or "accepts", *copies[1:])
        call = replace(call, timeout=chance.choice([0.5, 1, 2]), copies=copies)
    return call


def _maybe_in_turn(call, share):
    """Its work is short, so that the lines keep up. It draws nothing from the other calls' dice."""
    dice = random.Random(call.order.name)
    if call.operation != "inline" or dice.random() >= share:
        return call
    seconds = call.order.seconds and min(call.order.seconds, 1)
    seconds = 0.2 if seconds == 0 else seconds
    order = replace(call.order, seconds=seconds, account=f"account-{dice.randrange(_ACCOUNTS)}")
    return replace(call, operation="in_turn", order=order)


def _draw_faults(chance, kinds, count):
    """Every kind comes once before any comes again."""
    drawn = []
    while len(drawn) < count:
        drawn += chance.sample(kinds, len(kinds))
    return drawn[:count]
