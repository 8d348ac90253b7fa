"""What goes wrong. Each fault is mended before it returns.

`bait` is a slow operation that has just been sent. A fault of a gateway strikes the one that runs
it, so that no such fault misses.
"""

import asyncio
import math
import signal
import time
from collections import Counter
from contextlib import suppress

import aiohttp

from harness.client import Http
from harness.waiting import eventually
from tests.chaos.journal import Began, Disabled, Flooded, Read, Struck
from tests.chaos.plan import LEASE_SECONDS, PLACES, SERVICE

COLUMNS = (
    ("kill_gateway", "pause_gateway", "crash_postgres", "stall_postgres", "crash_temporal"),
    ("kill_worker", "pause_worker", "fail_receivers", "flood"),
    ("slow_postgres", "lose_commit_replies", "slow_temporal", "lose_temporal_replies"),
)
"""One from each column happens at a time. Each is the name of a method of `Faults`."""

_SECONDS = LEASE_SECONDS + 1
_RESTART_SECONDS = 180


class Bait:
    """Make it before its operation is sent."""

    def __init__(self, name, journal):
        self._name, self._tail, self._entries = name, journal.from_now(), []

    def runs(self):
        return self._written(Began)

    def has_an_outcome(self):
        return bool(self._written(Read))

    def _written(self, kind):
        new = (entry for entry in self._tail.new_entries() if isinstance(entry, Began | Read))
        self._entries += [entry for entry in new if entry.operation == self._name]
        return [entry for entry in self._entries if isinstance(entry, kind)]


class Faults:
    def __init__(self, stack, journal, receivers, chance):
        self._stack, self._journal, self._receivers = stack, journal, receivers
        self._chance = chance

    async def strike(self, kind, bait):
        self._journal.write(Struck(kind, time.time()))
        await getattr(self, kind)(bait)

    # Processes.

    async def kill_gateway(self, bait):
        gateway = await self._running(bait)
        self._journal.write(Disabled(gateway.process.pid, time.time(), until=time.time() + 1))
        await _kill_and_restart(gateway)

    async def pause_gateway(self, bait):
        """It wakes once its claim has been taken over, while the new owner is still at work."""
        gateway, since = await self._running(bait), time.time()
        runs = len(bait.runs())
        gateway.signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS)
        with suppress(TimeoutError):  # On a slow machine the bait may have ended before the pause.
            async with asyncio.timeout(5 * LEASE_SECONDS):
                await eventually(lambda: len(bait.runs()) > runs, math.inf)
        gateway.signal(signal.SIGCONT)
        self._journal.write(Disabled(gateway.process.pid, since, time.time()))
        # Or the next pause could stop it again before it has tried to write its stale outcome.
        await eventually(bait.has_an_outcome, math.inf)

    async def crash_postgres(self, bait):
        """An immediate shutdown: it must recover from its log."""
        postgres = self._stack.postgres
        postgres.process.send_signal(signal.SIGQUIT)
        await postgres.ended()
        await asyncio.sleep(self._chance.uniform(0, 1.5 * LEASE_SECONDS))
        await postgres.start()

    async def crash_temporal(self, bait):
        await _kill_and_restart(self._stack.temporal)

    async def kill_worker(self, bait):
        await _kill_and_restart(self._chance.choice(self._stack.workers))

    async def pause_worker(self, bait):
        worker = self._chance.choice(self._stack.workers)
        worker.signal(signal.SIGSTOP)
        await asyncio.sleep(_SECONDS)
        worker.signal(signal.SIGCONT)

    # The network.

    async def stall_postgres(self, bait):
        """Commits that were on their way land late, some of them after their leases."""
        self._stack.to_postgres.stall()
        await asyncio.sleep(self._chance.uniform(0.5, 2) * LEASE_SECONDS)
        self._stack.to_postgres.resume()

    async def slow_postgres(self, bait):
        await _slow_down(self._stack.to_postgres, latency=0.05, loss=0.02)

    async def slow_temporal(self, bait):
        await _slow_down(self._stack.to_temporal, latency=0.3, loss=0.1)

    async def lose_commit_replies(self, bait):
        network = self._stack.to_postgres
        for _ in range(2 * _SECONDS):
            network.commit_replies_to_lose = 2
            await asyncio.sleep(0.5)
        network.commit_replies_to_lose = 0

    async def lose_temporal_replies(self, bait):
        """Replies spend so long on their way that each cut loses some."""
        network = self._stack.to_temporal
        network.latency = 0.2
        for _ in range(_SECONDS):
            await asyncio.sleep(1)
            network.cut()
        network.latency = 0

    # Other people.

    async def fail_receivers(self, bait):
        self._receivers.down = True
        await asyncio.sleep(LEASE_SECONDS)
        self._receivers.down = False

    async def flood(self, bait):
        """Another key asks each gateway for more places than it has, and ignores `Retry-After`."""
        statuses = Counter()

        async def hog(http):
            while True:
                with suppress(aiohttp.ClientError):
                    statuses[(await http.start(f"{SERVICE}/hog")).status] += 1
                await asyncio.sleep(0.2)

        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            key = self._stack.neighbours_key
            clients = [Http(g.http.url, key, session=session) for g in self._stack.gateways]
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS):
                    await asyncio.gather(*map(hog, clients * (PLACES + 20)))
        self._journal.write(Flooded(admitted=statuses[200], refused=statuses[429]))

    async def _running(self, bait):
        def host():
            pids = {run.pid for run in bait.runs()[-1:]}
            return next((g for g in self._stack.gateways if g.process.pid in pids), None)

        return await eventually(host)


async def _slow_down(network, latency, loss):
    network.latency, network.loss = latency, loss
    await asyncio.sleep(_SECONDS)
    network.latency = network.loss = 0


async def _kill_and_restart(child):
    """As a supervisor would: a process exits at start-up if another fault has its database."""

    async def is_back():
        if not child.running:
            child.spawn()
        return await child.ready()

    await child.kill()
    await eventually(is_back, _RESTART_SECONDS)
