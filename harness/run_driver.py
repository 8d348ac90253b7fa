"""Taking runs through their attempts by hand, on a gateway with no workers."""

import asyncio
import itertools
from contextlib import suppress

from temporalio.testing import ActivityEnvironment

from nexusgw_services.runs.coordinator import Transition


class Driver:
    """Stands where a run's coordinator would, so that a test can lose the worker when it likes."""

    def __init__(self, gateway, run):
        [service] = [service for service in gateway.parts.services if "runs" in service.checks]
        self._execute, self._resolve, _ = service.workers[0].activities
        self._operation_id = int(run.token[:16], 16)
        self._transitions = itertools.count(1000)

    async def attempt(self, dies_at=None):
        """The verdict, or None if the event `dies_at` was set first."""
        attempt = asyncio.create_task(self._run(self._execute))
        death = asyncio.create_task((dies_at or asyncio.Event()).wait())
        await asyncio.wait([attempt, death], return_when=asyncio.FIRST_COMPLETED)
        death.cancel()
        attempt.cancel()
        with suppress(asyncio.CancelledError):
            return await attempt
        return None

    async def resolve(self):
        return await self._run(self._resolve)

    async def finish(self):
        while (await self.attempt()).next != "end":
            while (verdict := await self.resolve()).next == "wait":
                assert verdict.seconds is not None, "The run waits for an event."
                await asyncio.sleep(verdict.seconds)

    async def _run(self, activity):
        transition = Transition(self._operation_id, next(self._transitions), 1)
        return await ActivityEnvironment().run(activity, transition)
