"""Records histories that must keep replaying. Run it as a module, with `python -m`.

It never overwrites one: an old history stands for the runs that users have open.
"""

import asyncio
import json
import re
import sys
import tempfile
from pathlib import Path

from harness.gateways import in_process
from harness.runs import Runs
from harness.runs_app import app
from harness.temporal import shared_cluster

HISTORIES = Path(__file__).with_name("histories")


async def every_path(run):
    if run.attempt == 1:
        raise ConnectionResetError
    await run.sleep(0.5)
    await run.wait_for_event("go", timeout=3600)
    await run.wait_for_event("go")
    for _ in range(13):
        await run.sleep(0)


async def record(runs, cluster):
    run, canceled = await runs.script(every_path), await runs.start("collect", 1)
    for number in (1, 2):
        await run.reached_wait(number)
        await run.event("go")
    first, second = await run.chain(cluster)
    await canceled.cancel()
    handle = await canceled.coordinator(cluster)
    await asyncio.gather(handle.result(), return_exceptions=True)
    return {"rollover": first, "continued": second, "canceled": await handle.fetch_history()}


async def main(suffix=""):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            shared_cluster(Path(folder)) as cluster,
            in_process(app, f"sqlite:///{folder}/gateway.db", **cluster.settings) as gateway,
        ):
            histories = await record(Runs(gateway), cluster)
    for name, history in histories.items():
        events = ",\n".join(json.dumps(event) for event in history.to_json_dict()["events"])
        with (HISTORIES / f"{name}{suffix}.json").open("x") as file:
            anonymous = re.sub(r'nexusgw:\d+@[^"]*', "nexusgw", events)
            file.write(f'{{"events": [\n{anonymous}\n]}}\n')


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
