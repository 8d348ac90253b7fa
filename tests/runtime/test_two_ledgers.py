"""Two gateways, each with a database of its own, in one Temporal namespace."""

import asyncio
import dataclasses
from contextlib import asynccontextmanager

import pytest

from harness import runs_app
from harness.gateways import in_process
from harness.names import unique
from harness.pipelines import Pipeline, workflow_of
from harness.runs import Runs
from harness.waiting import eventually
from nexusgw.base.settings import Settings
from nexusgw.registry.deployment import Deployment
from nexusgw.store.connect import open_database
from tests.released.record import RELEASES
from tests.released.test_stored_data import restore

PIPELINE = {"organisationId": "acme", "projectId": "shop", "pipelineId": "logs"}


@asynccontextmanager
async def gateway_in(folder, cluster, **settings):
    folder.mkdir(exist_ok=True)
    app = dataclasses.replace(runs_app.app, task_queue=unique("app"))
    settings |= {"objects": str(folder / "objects"), **cluster.settings}
    async with in_process(app, f"sqlite:///{folder}/gateway.db", **settings) as gateway:
        yield gateway


async def clashes(gateway):
    findings = (await gateway.get("/admin/doctor")).json["findings"]
    return [finding["severity"] for finding in findings if finding["check"] == "other ledgers"]


async def put_pipeline(gateway):
    definition = Pipeline(gateway, *PIPELINE.values()).definition({"archive": {"type": "object"}})
    reply = await gateway.call("pipeline/put", definition)
    assert reply.status == 200, reply


def event(message_id):
    return {"metadata": PIPELINE | {"messageId": message_id}, "log_data": {"n": 1}}


async def run_and_ingest(gateway):
    async def answer(run):
        return "done"

    await put_pipeline(gateway)
    runs = [await Runs(gateway).script(answer) for _ in range(3)]
    events = [gateway.call("pipeline/ingest", event(unique("event"))) for _ in range(3)]
    assert [reply.status for reply in await asyncio.gather(*events)] == [200] * 3
    assert [await run.result() for run in runs] == ["done"] * 3


async def test_a_new_ledger_has_queues_of_its_own_and_an_old_one_keeps_its_own(database, tmp_path):
    async def queue_of(url, field="task_queue", **settings):
        opened = await open_database(url)
        try:
            return getattr(await Deployment.load(opened, Settings(**settings)), field)
        finally:
            await opened.close()

    dialect = "sqlite" if database.startswith("sqlite") else "postgres"
    await restore(RELEASES / "0.1.0" / dialect, database, tmp_path)
    assert await queue_of(database) == "task-q"
    assert await queue_of(database, "app_task_queue", poll="calls") == "task-q"

    a, b = (f"sqlite:///{tmp_path}/{name}.db" for name in "ab")
    assert len({await queue_of(a), await queue_of(a), await queue_of(b), "task-q"}) == 3
    assert await queue_of(a, task_queue="task-q") == "task-q"
    assert await queue_of(a, poll="calls") == await queue_of(a)
    assert await queue_of(a, "app_task_queue", poll="calls") == "calls"
    assert await queue_of(a, "app_task_queue", poll="calls", task_queue="mine") == "mine"


@pytest.mark.slow
async def test_new_deployments_do_not_collide(cluster, tmp_path):
    async with (
        gateway_in(tmp_path / "a", cluster, task_queue=None) as a,
        gateway_in(tmp_path / "b", cluster, task_queue=None) as b,
    ):
        await asyncio.gather(run_and_ingest(a), run_and_ingest(b))
        assert await clashes(a) == await clashes(b) == ["ok"]


@pytest.mark.slow
async def test_on_a_shared_queue_no_worker_acts_on_the_others_work(cluster, tmp_path):
    async def was_refused(workflow):
        events = (await workflow.fetch_history()).events
        return any(event.HasField("workflow_task_failed_event_attributes") for event in events)

    shared, message_id = {"task_queue": unique("shared")}, unique("event")
    async with gateway_in(tmp_path / "a", cluster, workers=False, **shared) as a:
        await put_pipeline(a)
        async with gateway_in(tmp_path / "b", cluster, **shared):
            token = (await a.start("pipeline/ingest", event(message_id))).token
            workflow = workflow_of(cluster, Pipeline(a, *PIPELINE.values()), message_id)
            await eventually(lambda: was_refused(workflow))
            assert set(await clashes(a)) == {"blocker"}
        async with gateway_in(tmp_path / "a", cluster, **shared):
            assert (await a.result(token)).json["success"]
        assert await a.dead_letters() == []


@pytest.mark.slow
async def test_the_doctor_names_another_ledger_that_takes_calls_from_the_same_queue(
    cluster, tmp_path
):
    async def has_clash():
        return await clashes(a) == ["blocker"]

    poll = unique("nexus")
    async with gateway_in(tmp_path / "a", cluster, task_queue=None, poll=poll) as a:
        assert await clashes(a) == ["ok"]
        async with gateway_in(tmp_path / "b", cluster, task_queue=None, poll=poll):
            await eventually(has_clash)


@pytest.mark.slow
async def test_an_event_does_not_join_another_ledgers_workflow_for_the_same_message(
    cluster, tmp_path
):
    async with (
        gateway_in(tmp_path / "a", cluster, workers=False) as stalled,
        gateway_in(tmp_path / "b", cluster) as b,
    ):
        same = event(unique("event"))
        for gateway in stalled, b:
            await put_pipeline(gateway)
        assert (await stalled.start("pipeline/ingest", same)).status == 201
        assert (await b.call("pipeline/ingest", same)).json["success"]
