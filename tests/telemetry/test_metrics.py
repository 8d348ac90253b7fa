"""`/metrics`. Gateways in one test process count together, so each test has its own endpoint."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import Histogram

from harness.gateways import GatewayProcess, in_process
from harness.keyed import keyed, new_key
from harness.names import free_port, unique
from harness.records import add_message, closed, delivery, opened
from harness.shop import gates
from harness.waiting import eventually
from nexusgw.ledger.records import Change
from nexusgw.store.database import DatabaseDown
from nexusgw.telemetry import metrics
from nexusgw.telemetry.metrics import _Durations
from tests.targets.bank import Bank
from tests.telemetry.app import APP, app
from tests.telemetry.reading import declare, scrape

PYTHON = {"type": "python"}
SOON = {"Request-Timeout": "20ms"}


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    async with in_process(app, f"sqlite:///{tmp_path_factory.mktemp('m')}/gateway.db") as gateway:
        yield gateway


def requests_to(endpoint, scraped):
    return {
        "{nexus_service}/{nexus_operation}/{outcome}".format_map(s.labels): s.value
        for s in scraped.samples
        if s.name == "nexusgw_requests_total" and s.labels["nexus_endpoint"] == endpoint
    }


async def test_requests_are_counted_and_timed_by_operation_and_outcome(gateway, receiver):
    on, before = await declare(gateway, PYTHON), await scrape(gateway)
    for value in (1, 1, 1, 2):
        await gateway.start("shop/echo", value, on=on, id="same")
    for operation in ("fail", "give_up", "refuse", "refuse"):
        await gateway.start(f"trouble/{operation}", "no", on=on, id="same")
    await gateway.start("trouble/crash", on=on)
    await gateway.start("shop/order", "not an order", on=on)
    await gateway.start("shop/echo_late", gate := free_port(), on=on, headers=SOON)
    await gateway.start("shop/echo_late", gate, on=on, headers=SOON, callback=receiver.url)

    scraped = await scrape(gateway)
    assert requests_to(on, scraped) == {
        "shop/echo/succeeded": 3,
        "shop/echo/conflict": 1,
        "trouble/fail/failed": 1,
        "trouble/give_up/canceled": 1,
        "trouble/refuse/conflict": 2,
        "trouble/crash/internal": 1,
        "shop/order/bad_request": 1,
        "shop/echo_late/request_timeout": 1,
        "shop/echo_late/started": 1,
    }
    assert scraped("replays_total", nexus_endpoint=on) == 3
    assert scraped("conflicts_total", nexus_endpoint=on) == 1  # A handler's own 409 is none.
    held = {"nexus_endpoint": on, "outcome": "request_timeout"}
    assert scraped("request_duration_seconds_bucket", **held, le="0.01") == 0
    assert scraped("request_duration_seconds_bucket", **held, le="60.0") == 1
    for name in ("commit_writes_sum", "commit_duration_seconds_count"):
        assert scraped(name) >= before(name) + 8

    gates[gate].set()
    done = {"nexus_endpoint": on, "state": "succeeded"}
    scraped = await scrape(gateway, lambda s: s("outcomes_total", **done) == 3)
    assert scraped("outcomes_total", nexus_endpoint=on, state="failed") == 2


async def test_a_name_that_a_caller_invents_is_never_a_label(gateway, receiver, tmp_path):
    invented, declared = unique("invented"), {"pay/charge": {}, "pay/*": {}}
    async with Bank(tmp_path).serving() as address:
        python = await declare(gateway, PYTHON)
        nexus = await declare(gateway, {"type": "nexus", "url": receiver.url}, policies=declared)
        grpc = await declare(gateway, {"type": "grpc", "address": address})
        calls = [
            (invented, "shop/echo", 404),
            (python, f"{invented}/echo", 404),
            (python, f"shop/{invented}", 404),
            (python, f"depot/{invented}", 200),
            (nexus, f"pay/{invented}", 200),
            (nexus, "pay/*", 200),
            (nexus, "pay/charge", 200),
            (grpc, f"bank.v1.Bank/{invented}", 404),
            (grpc, "bank.v1.Bank/Transfer", 200),
        ]
        for on, operation, status in calls:
            assert (await gateway.start(operation, {}, on=on)).status == status, operation

    scraped = await scrape(gateway)
    assert invented not in scraped.text
    assert [requests_to(on, scraped) for on in (python, nexus, grpc)] == [
        {"(other)/(other)/not_found": 2, "(other)/(other)/succeeded": 1},
        {"(other)/(other)/succeeded": 2, "pay/charge/succeeded": 1},
        {"(other)/(other)/not_found": 1, "bank.v1.Bank/Transfer/succeeded": 1},
    ]
    assert requests_to("(other)", scraped)["(other)/(other)/not_found"] >= 1


async def test_gauges_follow_the_ledger(database, receiver):
    receiver.answers = {"/down": 503, "/gone": 410}
    async with in_process(app, database) as gateway:
        before, gate = await scrape(gateway), free_port()
        names = ("open_operations", "callback_backlog", "dead_letters", "late_timers")
        assert [before(name) for name in (*names, "callback_backlog_age_seconds")] == [0] * 5

        for path in ("/down", "/gone", "/fine"):
            await gateway.start("shop/echo_late", gate, headers=SOON, callback=receiver.url + path)
        await scrape(gateway, lambda s: s("open_operations", nexus_endpoint="main") == 3)
        gates[gate].set()
        after = await scrape(gateway, lambda s: [s(name) for name in names] == [0, 1, 1, 0])
        for result in ("delivered", "retry", "dead"):
            tries = (scraped("callback_tries_total", result=result) for scraped in (before, after))
            assert next(tries) < next(tries)
        assert 0 < after("callback_backlog_age_seconds") < 240


async def test_the_backlog_is_as_old_as_the_oldest_callback_that_is_owed(database):
    async with opened(database) as store:
        owed = (delivery(1, 0, due_at=9000), delivery(1, 1, due_at=None))
        await store.operations.insert(Change(closed(1), deliveries=owed))
        await add_message(store, "r")
        assert await store.outbox.backlog() == (1, 1000)


async def test_in_an_outage_counters_are_served_and_gauges_left_out(gateway, monkeypatch):
    async def down(*_):
        raise DatabaseDown("The database is unavailable")

    with monkeypatch.context() as patch:
        patch.setattr(gateway.parts.ledger.database, "fetch", down)
        scraped = await scrape(gateway, lambda s: s("ready", check="database") == 0)
    assert scraped("dead_letters") is None
    assert scraped("commit_writes_count") > 0
    await scrape(gateway, lambda s: s("dead_letters") == 0 and s("ready", check="database"))


async def test_off_loopback_it_needs_an_admin_or_the_grant(sqlite):
    async with keyed(sqlite) as admin:
        watcher = await new_key(admin, "main/gateway/metrics")
        clients = (admin.using(None), await new_key(admin, "*"), watcher, admin)
        assert [(await c.get("/metrics")).status for c in clients] == [401, 403, 200, 200]
        assert (await watcher.start("shop/who")).status == 403


@pytest.mark.slow
async def test_processes_add_up_their_counts_and_not_their_gauges(postgres, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    settings = {"database": postgres, "processes": 2, "shutdown_grace": "0s"}
    async with GatewayProcess(APP, tmp_path, env={"TMPDIR": str(temporary)}, **settings) as process:
        http, pids = process.http, []

        async def both_have_answered():
            replies = await asyncio.gather(*(http.start("depot/pid") for _ in range(8)))
            pids.extend(reply.json for reply in replies)
            return len(set(pids)) == 2

        await eventually(both_have_answered)
        await http.start("shop/echo_late", 1, headers=SOON)
        for scraped in await asyncio.gather(*(scrape(http) for _ in range(8))):
            assert scraped("requests_total", nexus_operation="pid") == len(pids)
            assert scraped("request_duration_seconds_count") == len(pids) + 1
            assert scraped("open_operations") == 1

        assert await process.stop() == 0
    assert not list(temporary.iterdir())


def test_durations_observed_together_count_as_they_would_one_by_one():
    amounts = [7, 0.5, 1, 0, 1.25, 64, 2, 1]
    singly, together = (
        kind("seconds", "", buckets=(1, 2, 4, 8), registry=None) for kind in (Histogram, _Durations)
    )
    for amount in amounts:
        singly.observe(amount)
    together.observe_all(amounts)
    assert together.collect() == singly.collect()


async def test_a_scrape_in_a_thread_leaves_alone_what_the_loop_is_still_gathering():
    line = b'nexusgw_outcomes_total{nexus_endpoint="gathering",state="failed"} 1.0'
    metrics.closed("gathering", "failed")
    with ThreadPoolExecutor() as threads:
        assert line not in threads.submit(metrics.exposition, []).result()
    await asyncio.sleep(0)  # One turn of the loop.
    assert line in metrics.exposition([])
