"""Functions for runs. What they do is counted in `did`, by the run's ID."""

import asyncio
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import nexusgw

MIB = 1024 * 1024

did = defaultdict(Counter)
gates = defaultdict(asyncio.Event)
scripts = {}


@dataclass
class Order:
    cents: int


@dataclass
class Hold:
    number: int


class Declined(nexusgw.FinalError):
    pass


def count(run, what):
    did[run.id][what] += 1
    return did[run.id][what]


async def approve(run: nexusgw.Run, order: Order):
    hold = await run.step("hold", lambda: Hold(count(run, "hold")), as_type=Hold)
    await run.progress(0.5, "Held", {"cents": order.cents})
    await run.log("Asking")
    decision = await run.wait_for_event("decision", timeout=timedelta(days=3))
    if decision == "no":
        raise Declined("The reviewer said no.")
    return {"hold": hold.number, "decision": decision}


async def scripted(run, payload):
    """Whatever function the test gave for this run."""
    return await scripts[run.id](run)


async def collect(run, events: int):
    return [await run.wait_for_event("item", timeout=3600) for _ in range(events)]


@dataclass
class Bill:
    amount: Decimal


async def pay(run, bill: Bill):
    return [bill.amount, *await run.wait_for_event("tips", as_type=list[Decimal])]


async def nap(run, naps: int):
    for _ in range(naps):
        await run.sleep(0)
    return naps


async def survive(run, folder: str):
    """Its steps leave a line in a file. The second hangs for as long as `hang` exists."""

    async def work(name):
        with Path(folder, run.id).open("a") as file:
            print(name, os.getpid(), file=file)
        while name == "second" and Path(folder, "hang").exists():
            await asyncio.sleep(0.05)
        return name

    first = await run.step("first", lambda: work("first"))
    if run.id.startswith("wait"):
        return [first, await run.wait_for_event("go")]
    return [first, await run.step("second", lambda: work("second"))]


runs = {function.__name__: function for function in (approve, scripted, collect, pay, nap, survive)}
hasty = nexusgw.RunHandler(scripted, timeout=timedelta(milliseconds=300))
app = nexusgw.App(runs=runs | {"hasty": hasty})
