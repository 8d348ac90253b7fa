"""What goes wrong. Each fault is mended before it returns.

`bait` names a slow operation that has just been sent. A fault of a gateway strikes the one that
runs it, so that no such fault misses.
"""

import asyncio
import math
import signal
import time
from contextlib import suppress

from harness.waiting import eventually
from tests.chaos.journal import Began, Disabled
from tests.chaos.plan import LEASE_SECONDS

MAJOR = ("kill_gateway", "pause_gateway", "crash_postgres", "crash_temporal")
MINOR = ("kill_worker", "pause_worker", "fail_receivers")
"""One of each kind happens at a time."""


class Faults:
    def __init__(self, stack, journal, receivers, chance):
        self._stack, self._journal, self._receivers = stack, journal, receivers
        self._chance = chance
        self._database_outage = asyncio.Lock()

    async def kill_gateway(self, bait):
        gateway = await self._running(bait)
        self._journal.write(Disabled(gateway.process.pid, time.time(), until=time.time() + 1))
        await gateway.kill()
        await gateway.start()

    async def pause_gateway(self, bait):
        """It wakes once its claim has been taken over, while the new owner is still at work."""
        gateway, since = await self._running(bait), time.time()
        runs = len(self._runs_of(bait))
        gateway.signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS)
        with suppress(TimeoutError):  # On a slow machine the bait may have ended before the pause.
            async with asyncio.timeout(5 * LEASE_SECONDS):
                await eventually(lambda: len(self._runs_of(bait)) > runs, math.inf)
        gateway.signal(signal.SIGCONT)
        self._journal.write(Disabled(gateway.process.pid, since, time.time()))

    async def crash_postgres(self, bait):
        """An immediate shutdown: it must recover from its log."""
        postgres = self._stack.postgres
        async with self._database_outage:
            postgres.process.send_signal(signal.SIGQUIT)
            await postgres.ended()
            await asyncio.sleep(self._chance.uniform(0, 1.5 * LEASE_SECONDS))
            await postgres.start()

    async def crash_temporal(self, bait):
        await self._stack.temporal.kill()
        await self._stack.temporal.start()

    async def kill_worker(self, bait):
        worker = self._chance.choice(self._stack.workers)
        await worker.kill()
        async with self._database_outage:  # It waits for Temporal, but exits without its database.
            await worker.start()

    async def pause_worker(self, bait):
        worker = self._chance.choice(self._stack.workers)
        worker.signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS + 1)
        worker.signal(signal.SIGCONT)

    async def fail_receivers(self, bait):
        self._receivers.down = True
        await asyncio.sleep(LEASE_SECONDS)
        self._receivers.down = False

    def _runs_of(self, name):
        return [run for run in self._journal.of(Began) if run.operation == name]

    async def _running(self, bait):
        def host():
            pids = {run.pid for run in self._runs_of(bait)[-1:]}
            return next((g for g in self._stack.gateways if g.process.pid in pids), None)

        return await eventually(host)
