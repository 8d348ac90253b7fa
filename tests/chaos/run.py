"""A chaos run: operations in waves, with faults in each, and then the audit."""

import asyncio
import random
from contextlib import closing

from harness.receiver import receiving
from tests.chaos.audit import audit
from tests.chaos.callers import calling
from tests.chaos.faults import COLUMNS, Bait, Faults
from tests.chaos.journal import Journal
from tests.chaos.plan import draw_waves
from tests.chaos.receivers import Receivers
from tests.chaos.stack import running_stack

_CALLS_A_SECOND = 100
_SHORTEST_WAVE_SECONDS = 3
_OPEN_CALLS = 300
_IN_TURN = 0.2
"""The share of the plainest calls that take turns instead."""
_PATIENCE_SECONDS = 180
"""With no progress for this long, the run ends and the checker names what is missing."""


async def run_chaos(
    folder,
    seed,
    operations,
    *,
    route="url",
    columns=COLUMNS,
    broken=(),
    in_turn=_IN_TURN,
    patience=_PATIENCE_SECONDS,
    say=lambda line: None,
):
    """Returns the evidence. The journal and the servers' logs stay in `folder`."""
    chance = random.Random(seed)
    waves = draw_waves(chance, operations, columns, in_turn)

    with closing(Journal(folder / "journal.jsonl")) as journal:
        async with running_stack(broken, route, folder, journal) as stack, receiving() as receiver:
            receivers = Receivers(receiver, journal)
            async with calling(stack, journal, receivers, chance) as callers:
                faults = Faults(stack, journal, receivers, chance)
                try:
                    await _send(waves, callers, faults, journal, patience, say)
                except* TimeoutError:
                    say(f"No call ended for {patience} s.")
                for server in (*stack.gateways, *stack.workers):
                    assert server.running, f"A process ended by itself: see {server.log}"
                say("Waiting for what is still owed, and reading every operation once more")
                return await audit(stack, journal, callers, patience)


async def _send(waves, callers, faults, journal, seconds, say):
    room, loop = asyncio.Semaphore(_OPEN_CALLS), asyncio.get_running_loop()
    async with asyncio.timeout(seconds) as patience, asyncio.TaskGroup() as group:

        async def make(call):
            await callers.make(call)
            room.release()
            if not patience.expired():
                patience.reschedule(loop.time() + seconds)

        async def feed(calls, pause):
            began = loop.time()
            for number, call in enumerate(calls):
                await asyncio.sleep(max(began + number * pause - loop.time(), 0))
                await room.acquire()
                group.create_task(make(call))

        for number, wave in enumerate(waves, start=1):
            say(f"Wave {number} of {len(waves)}: {', '.join(wave.faults)}")
            pause = max(1 / _CALLS_A_SECOND, _SHORTEST_WAVE_SECONDS / (len(wave.calls) + 1))
            early, bait = len(wave.calls) // 3, Bait(wave.bait.order.name, journal)
            await feed([*wave.calls[:early], wave.bait], pause)
            striking = (faults.strike(kind, bait) for kind in wave.faults)
            await asyncio.gather(feed(wave.calls[early:], pause), *striking)
