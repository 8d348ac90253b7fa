"""The memory of a gateway that restarts with 1,000 or 10,000 callbacks owed, until all arrive."""

from functools import partial

from harness.receiver import receiving
from harness.waiting import eventually
from loadtest.bench.callbacks import hang, owe_callbacks
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import Stage

BOUNDS = [
    Bound("peak MB", "10,000 owed", "1,000 owed", at_most=1.2),
    Bound("peak MB", "10,000 owed", at_most=250, aim=150),
]
ROUNDS = 1

_DRAIN_SECONDS = 600


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {f"{owed:,} owed": partial(_drain, stage, owed) for owed in (1000, 10_000)}


async def _drain(stage: Stage, owed: int, seconds: int) -> dict[str, float]:
    """A round lasts until every callback has arrived, whatever `seconds` is."""
    async with receiving() as receiver, stage.new_gateway() as gateway:
        receiver.answers["/hook"] = hang
        tokens = await owe_callbacks(gateway.http, f"{receiver.url}/hook", owed)
        await gateway.stop()
        receiver.answers.clear()
        receiver.requests.clear()

        def drained() -> bool:
            while receiver.requests:
                tokens.discard(receiver.requests.pop().headers["Nexus-Operation-Token"])
            return not tokens

        gateway.spawn()
        async with peak_memory(gateway) as memory:
            await eventually(drained, _DRAIN_SECONDS)
    return memory
