"""Records histories that must keep replaying. Run it with `python -m`, and give it the version."""

import asyncio
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from temporalio.service import RPCError

from harness.recordings import recording, save
from harness.runs import Runs
from harness.runs_app import app
from harness.waiting import eventually

HISTORIES = Path(__file__).with_name("histories")


async def every_path(run):
    if run.attempt == 1:
        raise ConnectionResetError
    await run.sleep(0.5)
    await run.wait_for_event("go", timeout=3600)
    await run.wait_for_event("go")
    for _ in range(13):
        await run.sleep(0)


async def canceled(run, cluster):
    await run.cancel()
    handle = await run.coordinator(cluster)
    await asyncio.gather(handle.result(), return_exceptions=True)
    return await handle.fetch_history()


async def is_idle(run, cluster):
    """Whether its coordinator has done one activity, and waits."""
    with suppress(RPCError):  # It has not been started yet.
        events = (await (await run.coordinator(cluster)).fetch_history()).events
        has_acted = any(e.HasField("activity_task_completed_event_attributes") for e in events)
        return has_acted and events[-1].HasField("workflow_task_completed_event_attributes")
    return False


async def behind_a_concurrency_key(runs, cluster):
    holder = await runs.start("collect", 1, concurrencyKey="account")
    await holder.reached_wait(1)
    patient, leaving = [await runs.start("nap", 0, concurrencyKey="account") for _ in range(2)]
    for run in (patient, leaving):
        await eventually(partial(is_idle, run, cluster))
    left = await canceled(leaving, cluster)
    await holder.event("item")
    [given_its_turn] = await patient.chain(cluster)
    return {"turn": given_its_turn, "turn-canceled": left}


async def record(runs, cluster):
    run, waiting = await runs.script(every_path), await runs.start("collect", 1)
    for number in (1, 2):
        await run.reached_wait(number)
        await run.event("go")
    first, second = await run.chain(cluster)
    plain = {"rollover": first, "continued": second, "canceled": await canceled(waiting, cluster)}
    return plain | await behind_a_concurrency_key(runs, cluster)


async def main(version):
    async with recording(app, version) as (gateway, cluster):
        save(await record(Runs(gateway), cluster), HISTORIES, version)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
