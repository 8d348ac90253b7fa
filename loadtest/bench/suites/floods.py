"""A good key's calls beside one that floods places, threads or cancels, or abandons requests."""

from functools import partial

from loadtest.bench.beside import beside, echo, echo_in_thread, start_and_cancel, targets
from loadtest.bench.frame import Contender
from loadtest.bench.stage import Stage

_NEIGHBOURS = {
    "places": ("places", echo),
    "threads": ("threads", echo_in_thread),
    "cancels": ("cancels", start_and_cancel),
    "abandoned polls": ("abandoned_polls", echo),
    "abandoned 4 MiB retries": ("abandoned_retries", echo),
}

TARGETS = [target for name in _NEIGHBOURS for target in targets(name)]
ROUNDS = 1


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {name: partial(beside, stage, *pair) for name, pair in _NEIGHBOURS.items()}
