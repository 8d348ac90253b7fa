import pytest
from temporalio.worker import Replayer

from harness.gateways import GatewayProcess, WorkerProcess
from harness.names import unique
from harness.queues import Dlq
from nexusgw.ledger.ledger import Ledger
from nexusgw_services.dlq.job import DlqJob

pytestmark = pytest.mark.slow


async def test_a_merge_survives_its_worker_and_rolls_over(cluster, receiver, tmp_path, sqlite):
    settings = {"task_queue": unique("queue"), **cluster.settings}
    async with (
        GatewayProcess(None, tmp_path, workers=False, **settings) as gateway,
        WorkerProcess(None, tmp_path, **settings) as worker,
    ):
        store = await Ledger.open(sqlite)
        dlq, results = Dlq(gateway.http, store), [f"marker-{n}" for n in range(210)]
        key = await dlq.fill(f"{receiver.url}/hook", results)
        await store.close()

        started = await gateway.http.start("dlq/merge", {"key": key, "batchSize": 2})
        await receiver.got("/hook")
        await worker.kill()
        assert (await gateway.http.operation(started.token))["state"] == "running"
        await worker.start()
        assert (await gateway.http.result(started.token)).json["state"] == "completed"

        assert sorted(got.json for got in await receiver.got("/hook", 210)) == sorted(results)
        assert await dlq.messages(key) == []
        workflow = (await gateway.http.operation(started.token))["workflow"]

    runs = [workflow["run_id"], None]
    handles = [cluster.handlers.get_workflow_handle(workflow["id"], run_id=run) for run in runs]
    first, last = [await handle.fetch_history() for handle in handles]
    assert first.events[-1].HasField("workflow_execution_continued_as_new_event_attributes")
    assert len(first.events) < 2000
    assert not any(
        b"marker" in event.SerializeToString() for event in [*first.events, *last.events]
    )
    await Replayer(workflows=[DlqJob]).replay_workflow(first)
