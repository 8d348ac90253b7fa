"""Workers that die, or are not there, behind a gateway that has no handler code.

Temporal takes 30 s to miss a dead worker, so both stores share that time, and a run of 1,000
transitions fills it.
"""

import asyncio
from types import SimpleNamespace

import pytest

import nexusgw
from harness.gateways import WorkerProcess, in_process
from harness.names import unique
from harness.postgres import new_database
from harness.runs import Runs, Started, activities, assert_bounded
from harness.runs_app import app
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

ONCE = {"maxAttempts": 1}


async def through_a_crash(folder, database, cluster):
    settings = {"task_queue": unique("queue"), **cluster.settings}
    worker = WorkerProcess("harness.runs_app:app", folder, database=database, **settings)
    (hang := folder / "hang").touch()
    async with in_process(nexusgw.App(), database, workers=False, **settings) as gateway:
        runs, seen = Runs(gateway), SimpleNamespace()
        seen.before_any_worker = await runs.execute("nap", 1)

        def steps(run):
            file = folder / run.id
            return file.read_text().splitlines() if file.exists() else []

        async with worker:
            in_step = await runs.start("survive", str(folder), retry=ONCE)
            in_wait = await runs.start("survive", str(folder), retry=ONCE, runId="waiter")
            await in_wait.get(state="waiting")
            await eventually(lambda: len(steps(in_step)) == 2)

        hang.unlink()
        await in_wait.event("go", "went")
        unserved, dropped = await runs.start("nap", 1), await runs.start("nap", 1)
        await dropped.cancel()
        await dropped.get(cancelRequested=True)
        seen.refusals = [
            await runs.execute(handler, payload)
            for handler, payload in [("nop", 1), ("approve", {"cents": "secret"}), ("approve", {})]
        ]
        seen.unserved = await unserved.get()

        async with worker:
            long = await runs.start("nap", 500)
            seen.unserved_result = await unserved.result()
            seen.dropped = await dropped.ending(), await dropped.history("sleep")
            seen.in_wait = await in_wait.result(), steps(in_wait)
            seen.in_step = await in_step.result(), steps(in_step), await in_step.get()
            await eventually(lambda: long.history("sleep"))
            seen.long = await long.chain(cluster), await long.result()
        return seen


@pytest.fixture(scope="module")
async def both(cluster, postgres_server, tmp_path_factory):
    one, other = (tmp_path_factory.mktemp("crash") for _ in range(2))
    async with new_database(postgres_server) as postgres, asyncio.TaskGroup() as group:
        sqlite = group.create_task(through_a_crash(one, f"sqlite:///{one}/gateway.db", cluster))
        on_postgres = group.create_task(through_a_crash(other, postgres, cluster))
    return {"sqlite": sqlite.result(), "postgres": on_postgres.result()}


@pytest.fixture(params=["sqlite", "postgres"])
def seen(request, both):
    return both[request.param]


def test_a_worker_killed_in_a_step_costs_that_step_alone_and_no_retry(seen):
    result, steps, run = seen.in_step
    names, processes = zip(*map(str.split, steps), strict=True)
    assert (result, names) == (["first", "second"], ("first", "second", "second"))
    assert processes[0] == processes[1] != processes[2]
    assert run["attempts"] == 1


def test_a_worker_killed_in_a_wait_costs_nothing(seen):
    result, steps = seen.in_wait
    assert (result, len(steps)) == (["first", "went"], 1)


def test_a_run_started_with_no_worker_waits_for_one(seen):
    assert (seen.unserved["state"], seen.unserved["attempts"]) == ("queued", 0)
    assert seen.unserved_result == 1


def test_a_run_canceled_with_no_worker_never_begins(seen):
    assert seen.dropped == ("canceled", [])


def test_1000_transitions_keep_each_history_within_bounds(seen):
    chain, result = seen.long
    assert (result, len(activities(*chain)), len(chain)) == (500, 1001, 32)
    assert_bounded(chain)


async def test_two_replicas_share_runs_and_count_each_event_once(cluster, postgres_server):
    settings = {"task_queue": unique("queue"), **cluster.settings}
    async with (
        new_database(postgres_server) as database,
        in_process(app, database, **settings) as one,
        in_process(app, database, **settings) as other,
    ):

        async def through_both(first, second):
            run = await Runs(first).start("collect", 3, concurrencyKey="shared")
            twin = Started(Runs(second), run.id, run.token)
            for n in range(3):
                sent = await asyncio.gather(*(r.event("item", n, f"e{n}") for r in (run, twin)))
                assert sorted(reply.json["duplicate"] for reply in sent) == [False, True]
            return await twin.result()

        results = await asyncio.gather(through_both(one, other), through_both(other, one))
    assert results == [[0, 1, 2]] * 2


def test_a_host_with_no_handler_code_checks_against_what_workers_recorded(seen):
    assert [reply.status for reply in (seen.before_any_worker, *seen.refusals)] == [400] * 4
    assert "Start a worker" in seen.before_any_worker.message
    unknown, mistyped, missing = (reply.message for reply in seen.refusals)
    assert "Known handlers: approve, collect" in unknown
    assert mistyped == "Invalid input: payload.cents: expected type integer."
    assert "'cents' is a required property" in missing
