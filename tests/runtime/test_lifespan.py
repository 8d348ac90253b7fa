"""What an app opens before its first call, and closes after its last."""

import asyncio
import signal
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

import pytest
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import activity, workflow

from harness.gateways import GatewayProcess, WorkerProcess, in_process
from harness.names import unique
from harness.waiting import eventually
from nexusgw import App
from nexusgw.base.settings import SetupError
from nexusgw.runtime import lifespan as lifespans


@service_handler(name="till")
class Till:
    def __init__(self, events):
        self.events, self.may_end = events, asyncio.Event()

    @sync_operation
    async def pay(self, ctx: StartOperationContext, cents: int) -> int:
        self.events.append("handler began")
        await self.may_end.wait()
        self.events.append("handler ended")
        return cents

    @activity.defn
    async def count(self) -> None:
        self.events.append("activity began")
        await activity.wait_for_worker_shutdown()
        self.events.append("activity ended")


@workflow.defn(sandboxed=False)
class Count:
    @workflow.run
    async def run(self) -> None:
        await workflow.execute_activity("count", start_to_close_timeout=timedelta(hours=1))


def yielding(value, events=None):
    @asynccontextmanager
    async def lifespan(client):
        if events is not None:
            events.append(("opened", client and client.namespace))
        yield value
        if events is not None:
            events.append("closed")

    return lifespan


async def starts(app, sqlite):
    async with in_process(app, sqlite):
        pass


async def test_it_opens_before_the_first_call_and_closes_after_the_last_handler(sqlite):
    till = Till(events := [])
    app = App(lifespan=yielding(App(handlers=[till]), events))
    async with in_process(app, sqlite, shutdown_grace="60s") as gateway:
        paying = asyncio.create_task(gateway.start("till/pay", 400))
        await eventually(lambda: "handler began" in events)
        gateway.stop()
        await eventually(lambda: gateway.parts.engine.attempts.stopping)
        till.may_end.set()
        assert (await paying).json == 400
    assert events == [("opened", None), "handler began", "handler ended", "closed"]


@pytest.mark.slow
async def test_it_gets_temporals_client_and_outlives_the_activities_that_it_adds(cluster, sqlite):
    till = Till(events := [])
    app = App(workflows=[Count], lifespan=yielding(App(activities=[till.count]), events))
    async with in_process(app, sqlite, **cluster.settings, shutdown_grace="60s") as gateway:
        queue = gateway.parts.settings.task_queue
        await cluster.handlers.start_workflow(Count.run, id=queue, task_queue=queue)
        await eventually(lambda: "activity began" in events)
    opened = ("opened", cluster.handlers.namespace)
    assert events == [opened, "activity began", "activity ended", "closed"]


async def test_one_that_raises_stops_the_start_with_its_traceback(sqlite, caplog):
    @asynccontextmanager
    async def open_pool(client):
        raise TimeoutError("no\ndatabase")
        yield

    with pytest.raises(SetupError, match=r"open_pool raised TimeoutError: no database"):
        await starts(App(lifespan=open_pool), sqlite)
    assert 'raise TimeoutError("no\\ndatabase")' in caplog.text


async def test_one_that_hangs_is_named_and_can_be_stopped(monkeypatch, caplog):
    @asynccontextmanager
    async def open_pool(client):
        await asyncio.Event().wait()
        yield

    monkeypatch.setattr(lifespans, "PATIENCE_SECONDS", 0.01)
    stop = asyncio.Event()
    opening = lifespans.within_lifespan(App(lifespan=open_pool), None, stop)
    starting = asyncio.create_task(opening.__aenter__())
    await eventually(lambda: "open_pool has not reached its yield" in caplog.text)
    stop.set()
    with pytest.raises(SetupError, match="open_pool was still starting"):
        await starting


async def test_one_that_does_not_end_is_named_and_holds_nothing_up(sqlite, monkeypatch, caplog):
    @asynccontextmanager
    async def open_pool(client):
        yield
        await asyncio.Event().wait()

    monkeypatch.setattr(lifespans, "PATIENCE_SECONDS", 0.01)
    await starts(App(lifespan=open_pool), sqlite)
    assert "open_pool did not end" in caplog.text


async def a_run(run, payload):
    pass


@pytest.mark.parametrize(
    ("yielded", "said"),
    [
        ({"pool": 1}, "yielded a dict"),
        (App(task_queue="other"), "cannot have task_queue"),
        (App(runs={"report": a_run}), "'report' is in the App and in its lifespan's"),
        (App(handlers=[Till([]), Till([])]), "already been registered"),
    ],
)
async def test_a_wrong_yield_is_explained_and_the_lifespan_still_closes(yielded, said, sqlite):
    app = App(runs={"report": a_run}, lifespan=yielding(yielded, events := []))
    with pytest.raises(SetupError, match=said):
        await starts(app, sqlite)
    assert events[-1] == "closed"


async def test_a_plain_context_manager_is_explained(sqlite):
    with pytest.raises(SetupError, match="must return an async context manager"):
        await starts(App(lifespan=contextmanager(lambda client: (yield))), sqlite)


@asynccontextmanager
async def announcing(client):
    print("Pool opened", flush=True)
    yield
    print("Pool closed", flush=True)


app = App(lifespan=announcing)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "processes"), [(GatewayProcess, 2), (WorkerProcess, 1)])
async def test_it_runs_once_in_each_process_and_closes_on_sigterm(
    kind, processes, cluster, postgres, tmp_path
):
    settings = {"database": postgres, "processes": processes, "task_queue": unique("queue")}
    reference = "tests.runtime.test_lifespan:app"
    async with kind(reference, tmp_path, **cluster.settings, **settings) as process:
        await eventually(lambda: process.output.count("Pool opened") == processes, 120)
        process.process.send_signal(signal.SIGTERM)
        assert await process.ended() == 0
        assert process.output.count("Pool closed") == processes
