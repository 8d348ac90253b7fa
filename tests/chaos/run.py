"""A chaos run: operations in waves, with faults in each, and then time to settle."""

import asyncio
import random
from contextlib import closing, suppress

from temporalio.service import RPCError

from harness.receiver import receiving
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.tables.search import Filter
from tests.chaos.callers import calling
from tests.chaos.checker import Evidence, callbacks_arrive
from tests.chaos.faults import MAJOR, MINOR, Faults
from tests.chaos.journal import DeadLettered, Journal
from tests.chaos.plan import LEASE_SECONDS, SLOW_SECONDS, Call, Order, draw_call, draw_faults
from tests.chaos.receivers import CALLBACK_HEADER, Receivers
from tests.chaos.stack import running_stack

_WAVE = 250
_WAVE_SECONDS = 3
_OPEN_CALLS = 120
_PATIENCE_SECONDS = 180
"""With no progress for this long, the run ends and the checker names what is missing."""


async def run_chaos(
    folder, seed, operations, *, major=MAJOR, break_owner_check=False, say=lambda line: None
):
    """Returns the evidence. The journal and the servers' logs stay in `folder`."""
    chance = random.Random(seed)
    count = min(max(len(major), operations // _WAVE), operations)
    calls = [draw_call(chance, f"order-{number}") for number in range(operations)]
    calls[:count] = [Call(Order(call.order.name, SLOW_SECONDS)) for call in calls[:count]]
    schedule = zip(
        draw_faults(chance, major, count), draw_faults(chance, MINOR, count), strict=True
    )
    waves = [(calls[n::count], kinds) for n, kinds in enumerate(schedule)]
    app = "tests.chaos.broken_app:app" if break_owner_check else "tests.chaos.app:app"

    with closing(Journal(folder / "journal.jsonl")) as journal:
        async with running_stack(app, folder, journal) as stack, receiving() as receiver:
            receivers = Receivers(receiver, journal)
            async with calling(stack, journal, receivers, chance) as callers:
                try:
                    await _send(waves, callers, Faults(stack, journal, receivers, chance), say)
                except* TimeoutError:
                    say(f"No call ended for {_PATIENCE_SECONDS} s.")
                for server in (*stack.gateways, *stack.workers):
                    assert server.running, f"A process ended by itself: see {server.log}"
                await _settle(stack, journal, callers)
        return Evidence(journal.entries(), LEASE_SECONDS)


async def _send(waves, callers, faults, say):
    room, loop = asyncio.Semaphore(_OPEN_CALLS), asyncio.get_running_loop()
    async with asyncio.timeout(_PATIENCE_SECONDS) as patience, asyncio.TaskGroup() as group:

        async def make(call):
            await callers.make(call)
            room.release()
            if not patience.expired():
                patience.reschedule(loop.time() + _PATIENCE_SECONDS)

        async def feed(calls, seconds):
            for call in calls:
                await room.acquire()
                group.create_task(make(call))
                await asyncio.sleep(seconds / len(calls))

        for number, ((bait, *calls), kinds) in enumerate(waves, start=1):
            say(f"Wave {number} of {len(waves)}: {' and '.join(kinds)}")
            before, during = calls[: len(calls) // 2], calls[len(calls) // 2 :]
            await feed([*before, bait], _WAVE_SECONDS / 2)
            striking = (getattr(faults, kind)(bait.order.name) for kind in kinds)
            await asyncio.gather(feed(during, _WAVE_SECONDS / 2), *striking)


async def _settle(stack, journal, callers):
    """Wait for what is still owed, then read every operation once more."""
    store = await Ledger.open(stack.postgres.url)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while await _workflows_are_running(stack) or await _callbacks_owed(store, journal):
                    await asyncio.sleep(0.5)
        await _callbacks_owed(store, journal)
        before = None
        while page := await store.operations.search(Filter(), before, 50):
            before, closed = page[-1].id, [op for op in page if op.outcome]
            await asyncio.gather(*(callers.poll(op.request_id, op.token, "audit") for op in closed))
    finally:
        await store.close()


async def _workflows_are_running(stack):
    """A second workflow would sign the journal only once a worker has run it."""
    try:
        return (await stack.cluster.handlers.count_workflows("ExecutionStatus='Running'")).count
    except RPCError:
        return True


async def _callbacks_owed(store, journal):
    """Copies new dead letters into the journal first."""
    known = set(journal.of(DeadLettered))
    for _, letter in await store.dead_letters.read(limit=1_000_000):
        headers = (
            {k.lower(): v for k, v in letter.callback.headers.items()} if letter.callback else {}
        )
        callback = headers.get(CALLBACK_HEADER.lower())
        entry = DeadLettered(letter.operation.request_id, letter.category, callback)
        if entry not in known:
            journal.write(entry)
    return any(callbacks_arrive(Evidence(journal.entries(), LEASE_SECONDS)))
