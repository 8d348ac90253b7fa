"""Work that goes on after the service has answered."""

import pytest

from harness.client import Http
from harness.gateways import GatewayProcess
from harness.names import unique
from harness.receiver import receiving
from harness.waiting import eventually

POLL = {"every": "100ms", "state": "status", "succeeded": "done", "failed": "error"}


async def start_report(gateway, shop, service):
    started = await gateway.start("reports/build", {"month": (month := unique("may"))}, on=shop)
    assert started.status == 201, started
    return started.token, service.jobs[month]


async def start_export(gateway, shop, service):
    started = await gateway.start("exports/run", on=shop)
    assert started.status == 201, started
    return started.token, [*service.jobs.values()][-1]


def report(job, **fields):
    return Http(job["callback_url"]).post("", fields)


async def test_a_report_of_progress_is_not_an_ending(gateway, shop, service):
    token, job = await start_report(gateway, shop, service)
    assert (await report(job, status="running", percent=50)).status == 200
    assert (await report(job, percent=60)).status == 400
    assert (await gateway.operation(token))["state"] == "running"

    await report(job, status="done", sent_to=job["callback_url"])
    await report(job, status="error")
    result = (await gateway.result(token)).json
    assert result["status"] == "done"
    assert job["callback_url"].rpartition("/")[2] not in result["sent_to"]


async def test_a_failure_keeps_the_services_report(gateway, shop, service):
    token, job = await start_report(gateway, shop, service)
    await report(job, status="error", reason="no data")
    failed = await gateway.result(token)
    assert (failed.status, failed.failure_type) == (424, "WorkFailed")


async def test_a_workflow_waits_for_work_that_is_polled(gateway, shop, service, cluster, callers):
    service.jobs.clear()
    async with cluster.endpoint_for(gateway, shop) as endpoint:
        caller = await callers.start(endpoint.spec.name, "exports/run")
        [job] = await eventually(lambda: [j for j in service.jobs.values() if j["polls"] > 1])
        job["status"] = "done"
        assert (await caller.result())["status"] == "done"


async def test_a_cancel_goes_to_the_declared_route(gateway, shop, service):
    polled, _ = await start_export(gateway, shop, service)
    await gateway.cancel("exports/run", polled, on=shop)
    assert (await gateway.result(polled)).headers["Nexus-Operation-State"] == "canceled"

    token, job = await start_report(gateway, shop, service)
    await gateway.cancel("reports/build", token, on=shop)
    await eventually(lambda: job["status"] == "stopped")
    await report(job, status="done")  # A cancel only asks.
    assert (await gateway.result(token)).status == 200


async def test_without_a_cancel_route_the_work_goes_on(gateway, front, script):
    script("/do", (202, None, {"Location": "/job"}))
    script("/job", (200, {"status": "running"}))
    token = (await gateway.start("api/do", on=(name := await front(poll=POLL)))).token
    await gateway.cancel("api/do", token, on=name)
    view = await gateway.operation(token, lambda view: view["cancel"]["refusal"])
    assert (view["state"], "no cancel route" in view["cancel"]["refusal"]) == ("running", True)
    script("/job", (200, {"status": "done"}))
    assert (await gateway.result(token)).status == 200


@pytest.mark.parametrize(
    ("poll", "replies"),
    [
        (POLL, [(503, None), (200, {"status": "done", "n": 1})]),
        (POLL, [(303, None, {"Location": "/result"})]),
        ({"every": "100ms"}, [(202, None), (200, {"n": 1})]),
    ],
)
async def test_the_ways_in_which_polled_work_ends(gateway, front, script, poll, replies):
    script("/do", (202, None, {"Location": "/job"}))
    script("/job", *replies)
    script("/result", (200, {"n": 1}))
    assert (await gateway.call("api/do", on=await front(poll=poll))).json["n"] == 1


async def test_work_that_ends_at_once_is_not_polled(gateway, front, script):
    script("/do", (200, {"status": "done"}, {"Location": "/job"}))
    assert (await gateway.start("api/do", on=await front(poll=POLL))).json == {"status": "done"}


async def test_another_origin_is_polled_without_the_credential(
    gateway, front, script, receiver, monkeypatch
):
    monkeypatch.setenv("SHOP_TOKEN", "ours")
    secrets = {"credential": {"env": "SHOP_TOKEN"}, "headers": {"set": {"x-key": "ours"}}}
    name = await front(target=secrets, poll={"every": "100ms"})
    async with receiving() as other:
        script("/do", (202, None, {"Location": "/job"}))
        script("/job", (303, None, {"Location": f"{other.url}/result"}))
        assert (await gateway.call("api/do", on=name, headers={"X-Tenant": "7"})).status == 200
    assert receiver.at("/job")[0].headers["Authorization"] == "Bearer ours"
    assert not any(h in other.requests[0].headers for h in ("Authorization", "x-key", "X-Tenant"))


async def test_no_header_is_stored_for_work_that_is_neither_polled_nor_canceled(
    gateway, front, script
):
    script("/do", (202, None))
    name = await front(callback={"field": "notify"})
    token = (await gateway.start("api/do", {}, on=name, headers={"X-Session": "hush"})).token
    assert "hush" not in (await gateway.parts.ledger.by_token(token)).target_token


async def test_polls_and_cancels_carry_the_callers_headers(gateway, front, script, receiver):
    script("/do", (202, None, {"Location": "/job"}))
    script("/job", (200, {"status": "running"}))
    rules = {"headers": {"drop": ["x-private"], "rename": {"x-tenant": "x-account"}}}
    name = await front(target=rules, poll=POLL, cancel={"path": "/stop"})
    theirs = {"X-Tenant": "7", "X-Private": "dropped", "If-None-Match": "*"}
    token = (await gateway.start("api/do", on=name, headers=theirs)).token
    await gateway.cancel("api/do", token, on=name)
    await eventually(lambda: receiver.at("/job") and receiver.at("/stop"))
    assert "dropped" not in (await gateway.parts.ledger.by_token(token)).target_token
    script("/job", (200, {"status": "done"}))
    await gateway.result(token)

    sent = [receiver.at(path)[0].headers for path in ("/do", "/job", "/stop")]
    assert [headers.get("X-Account") for headers in sent] == ["7", "7", "7"]
    assert [headers.get("If-None-Match") for headers in sent] == ["*", None, None]


@pytest.mark.parametrize(("path", "status"), [("/do", 202), ("/job", 303)])
async def test_a_location_outside_the_allow_list_is_an_unknown_outcome(
    gateway, front, script, receiver, monkeypatch, path, status
):
    name = await front(poll=POLL)
    # A gateway on loopback would allow every server here.
    outbound = gateway.parts.targets._outbound
    monkeypatch.setattr(outbound, "allows", lambda url: str(url.origin()) == receiver.url)
    async with receiving() as other:
        script("/do", (202, None, {"Location": "/job"}))
        script(path, (status, None, {"Location": other.url}))
        reply = await gateway.call("api/do", on=name)
    assert (reply.failure_type, other.requests) == ("OutcomeUnknown", [])
    assert b"outbound.allow" in reply.body


@pytest.mark.parametrize(
    ("headers", "said"), [({}, b"where to poll"), ({"Location": "/job"}, b"HTTP 404")]
)
async def test_work_that_cannot_be_found_is_an_unknown_outcome(
    gateway, front, script, headers, said
):
    script("/do", (202, None, headers))
    script("/job", (404, None))
    reply = await gateway.call("api/do", on=await front(poll=POLL))
    assert (reply.failure_type, said in reply.body) == ("OutcomeUnknown", True)


async def test_a_stray_404_does_not_lose_the_work(gateway, front, script):
    script("/do", (202, None, {"Location": "/job"}))
    running = [(200, {"status": "running"})] * 5
    script("/job", *running, (404, None), *running, (200, {"status": "done"}))
    assert (await gateway.call("api/do", on=await front(poll=POLL))).json == {"status": "done"}


@pytest.mark.parametrize(("answer", "state"), [(200, "canceled"), (503, "failed")])
async def test_work_that_is_gone_was_canceled_only_if_the_service_took_the_cancel(
    gateway, front, script, receiver, answer, state
):
    script("/do", (202, None, {"Location": "/job"}))
    script("/job", (200, {"status": "running"}))
    script("/stop", (answer, None))
    name = await front(poll=POLL, cancel={"path": "/stop"})
    token = (await gateway.start("api/do", on=name)).token
    await gateway.cancel("api/do", token, on=name)
    await eventually(lambda: receiver.at("/stop"))
    script("/job", (404, None))
    assert (await gateway.result(token)).headers["Nexus-Operation-State"] == state


async def test_a_poll_can_go_to_a_path_made_from_the_reply(gateway, front, script):
    script("/do", (201, {"id": "a b", "status": "queued"}))
    script("/jobs/a b", (200, {"status": "error"}))
    name = await front(poll=POLL | {"path": "/jobs/{id}"})
    assert (await gateway.call("api/do", on=name)).failure_type == "WorkFailed"


@pytest.mark.slow
async def test_both_kinds_of_work_survive_a_crash(target, service, tmp_path):
    async with GatewayProcess(None, tmp_path) as process:
        gateway = process.http
        await gateway.post("/admin/endpoints", {"name": "shop", "target": target})
        called, report_job = await start_report(gateway, "shop", service)
        polled, export_job = await start_export(gateway, "shop", service)
        canceled, _ = await start_export(gateway, "shop", service)
        jobs = len(service.jobs)
        await process.kill()
        export_job["status"] = "done"
        await process.start()

        await report(report_job, status="done")
        await gateway.cancel("exports/run", canceled, on="shop")
        endings = [await gateway.result(token) for token in (called, polled, canceled)]
    states = [ending.headers["Nexus-Operation-State"] for ending in endings]
    assert (states, len(service.jobs)) == (["succeeded", "succeeded", "canceled"], jobs)
