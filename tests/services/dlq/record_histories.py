"""Records histories that must keep replaying. Run it with `python -m`, and give it the version."""

import asyncio
import sys
from pathlib import Path
from unittest.mock import patch

import nexusgw
from harness.queues import Dlq
from harness.receiver import receiving
from harness.recordings import recording, save
from harness.waiting import eventually
from nexusgw_services.dlq import job

HISTORIES = Path(__file__).with_name("histories")


async def record(gateway, cluster, receiver):
    async def start(kind, **request):
        key = await dlq.fill(receiver.url, range(3))
        second = (await dlq.messages(key))[1]["id"]
        request |= {"key": key, "batchSize": 1, "minMessageId": second}
        return (await gateway.start(f"dlq/{kind}", request)).token

    async def history(token):
        workflow = (await gateway.operation(token))["workflow"]
        run = cluster.handlers.get_workflow_handle(workflow["id"], run_id=workflow["run_id"])
        return await run.fetch_history()

    async def ended(token):
        await gateway.result(token)
        return await history(token)

    async def is_pausing(token):
        return (await history(token)).events[-1].HasField("timer_started_event_attributes")

    dlq = Dlq(gateway, gateway.parts.ledger)
    histories = {"merge": await ended(await start("merge", rate=1))}
    slow = await start("merge", rate=0.001)
    await eventually(lambda: is_pausing(slow))
    await gateway.cancel("dlq/merge", slow)
    histories["canceled"] = await ended(slow)
    with patch.object(job, "_BATCHES_PER_RUN", 1):  # The test that replays it does the same.
        histories["rollover"] = await ended(await start("delete"))
    return histories


async def main(version):
    async with recording(nexusgw.App(), version) as (gateway, cluster), receiving() as receiver:
        save(await record(gateway, cluster, receiver), HISTORIES, version)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
