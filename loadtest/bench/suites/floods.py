"""One API key makes 50 calls a second, to a timetable, while another floods the gateway.

The other takes all places for handlers, all threads or all places for cancels, or it abandons its
requests. The latency is the first one's. Recovery runs from the flood's end to the end of the first
second in which the echo has 0.8 of its earlier rate.
"""

from functools import partial

from loadtest.bench.beside import beside, bounds, echo, echo_in_thread, start_and_cancel
from loadtest.bench.frame import Contender
from loadtest.bench.stage import Stage

_NEIGHBOURS = {
    "places": ("places", echo),
    "threads": ("threads", echo_in_thread),
    "cancels": ("cancels", start_and_cancel),
    "abandoned polls": ("abandoned_polls", echo),
    "abandoned 4 MiB retries": ("abandoned_retries", echo),
}

BOUNDS = [bound for name in _NEIGHBOURS for bound in bounds(name)]
ROUNDS = 1


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {name: partial(beside, stage, *pair) for name, pair in _NEIGHBOURS.items()}
