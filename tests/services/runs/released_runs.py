"""Functions whose runs release 0.1.0 left open, in `released_runs.sql`.

That file was written by running this module, with a path as its argument, on the code and the
harness of 0.1.0.
"""

import asyncio
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import nexusgw
from harness.gateways import in_process
from harness.runs import Runs
from harness.temporal import shared_cluster
from harness.waiting import eventually

SETTINGS = {"policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}}}

did = Counter()


def step(run, name, result=None, seconds=0):
    async def work():
        did[name] += 1
        return await asyncio.sleep(seconds, result)

    return run.step(name, work)


async def race(run):
    expiry = asyncio.create_task(run.sleep(30))
    decision = asyncio.create_task(run.wait_for_event("decision"))
    done, _ = await asyncio.wait([expiry, decision], return_when=asyncio.FIRST_COMPLETED)
    way = "approved" if decision in done else "expired"
    return await step(run, way, way)


async def tie(run):
    """Both waits ended in one commit, and 0.1.0 showed them together."""
    expiry = asyncio.create_task(run.sleep(0))
    decision = asyncio.create_task(run.wait_for_event("decision"))
    await step(run, "linger", seconds=1)
    done, _ = await asyncio.wait([expiry, decision], return_when=asyncio.FIRST_COMPLETED)
    return await step(run, f"saw {len(done)}", len(done))


async def shared_name(run):
    async def branch(n):
        await step(run, f"prepare {n}", seconds=(2 - n) / 5)
        return await step(run, "charge", n)

    return await asyncio.gather(*map(branch, range(3)))


async def nested(run):
    return [await run.step("outer", lambda n=n: step(run, "inner", n)) for n in range(2)]


async def fallback(run):
    """0.1.0 kept nothing of a failure, so this step is tried once more."""

    def card():
        did["card"] += 1
        raise ConnectionResetError

    try:
        return await run.step("card", card)
    except ConnectionResetError:
        return await step(run, "invoice", "invoice")


FUNCTIONS = {f.__name__: f for f in (race, tie, shared_name, nested, fallback)}


async def then_wait(run, function: str):
    result = await FUNCTIONS[function](run)
    await run.wait_for_event("go")
    await run.sleep(0)
    return result


app = nexusgw.App(runs={"then_wait": then_wait})


async def record(file, scratch):
    database = scratch / "gateway.db"
    async with (
        shared_cluster(scratch) as cluster,
        in_process(app, f"sqlite:///{database}", **SETTINGS, **cluster.settings) as gateway,
    ):
        for name in FUNCTIONS:
            run = await Runs(gateway).start("then_wait", name, runId=name)
            await run.event("decision")

            async def waits_to_go(run=run):
                return "go" in [wait["name"] for wait in (await run.get())["waitingFor"]]

            await eventually(waits_to_go)
        with closing(sqlite3.connect(database)) as connection:
            file.write_text("".join(f"{line}\n" for line in connection.iterdump()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record(Path(sys.argv[1]), Path(scratch)))
