"""A loop knows how long its pass has been getting nowhere."""

import asyncio
from types import SimpleNamespace

from nexusgw.base import loops
from nexusgw.base.loops import Loop, note_progress
from nexusgw.base.tasks import Outage


async def test_only_a_pass_that_ends_well_or_notes_progress_resets_the_stall(monkeypatch):
    clock, steps, seen = SimpleNamespace(now=1), asyncio.Queue(), []
    monkeypatch.setattr(loops, "time", SimpleNamespace(monotonic=lambda: clock.now))

    async def one_pass():
        while True:
            step = await steps.get()
            clock.now += 10
            seen.append(loop.stalled_for())
            steps.task_done()
            match step:
                case "page":
                    note_progress()
                case "end":
                    return
                case Exception():
                    raise step

    loop = Loop(one_pass, 0)
    for step in ("hang", Outage(), ValueError(), "page", "hang", "end", "hang"):
        steps.put_nowait(step)
    running = asyncio.create_task(loop.run())
    await steps.join()
    running.cancel()

    assert seen == [10, 20, 30, 40, 10, 20, 10]
