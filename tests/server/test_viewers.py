"""A marker goes into every kind of payload. A viewer never meets it, and an operator is audited."""

import html
import re

import pytest

import nexusgw
from harness.keyed import new_key
from harness.queues import Dlq
from harness.runs import Runs
from harness.scripted import behind_temporal
from nexusgw.server.console.formats import url

MARKER = "4111-1111"


async def approve(run, card):
    await run.step("hold", lambda: card)
    await run.progress(0.5, "Held", {"card": card})
    await run.log(card)
    await run.artifact("receipt", card)
    return [card, await run.wait_for_event("decision")]


async def broken(run, card):
    raise ValueError(card)


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    app = nexusgw.App(runs={"approve": approve, "broken": broken})
    async with behind_temporal(cluster, tmp_path_factory.mktemp("viewers"), app) as gateway:
        runs = Runs(await new_key(gateway))
        done, waiting = [await runs.start("approve", MARKER) for _ in range(2)]
        failed = await runs.start("broken", MARKER, retry={"maxAttempts": 1})
        await done.event("decision", MARKER)
        for run, state in [(done, "succeeded"), (waiting, "waiting"), (failed, "failed")]:
            await run.get(state=state)
        await Dlq(gateway, gateway.parts.ledger).fill("https://hooks.test/", [MARKER])
        gateway.runs = [done, waiting, failed]
        yield gateway


async def crawl(client):
    """Every page that links lead to, by its path."""
    pages, waiting = {}, ["/console"]
    while waiting:
        if (path := waiting.pop()) not in pages:
            reply = await client.get(path)
            assert reply.status != 403, f"a page links to {path}, which its reader may not open"
            pages[path] = text = reply.body.decode()
            links = re.findall(r'<a [^>]*href="(/console[^"#]*)', text)
            waiting += [*map(html.unescape, links), *reply.headers.getall("Location", ())]
    return pages


def actions_on(pages):
    """The buttons that post."""
    text = "".join(pages.values())
    forms = "".join(re.findall(r'<form [^>]*method="post".*?</form>', text, re.DOTALL))
    inside = re.findall(r'<button(?![^>]*formmethod="get")[^>]*>(.*?)<', forms)
    return {*inside, *re.findall(r"<button form=[^>]*>(.*?)<", text)}


async def reads(gateway, client):
    """The replies of the built-in operations that read, and of the routes."""
    replies = [await client.call("runs/list", {}), await client.get("/admin/operations")]
    for run in gateway.runs:
        replies += [await client.call(f"runs/{n}", {"runId": run.id}) for n in ("get", "history")]
        replies.append(await client.get(f"/operations/{run.token}"))
    for queue in (await client.call("dlq/list", {})).json["queues"]:
        replies.append(await client.call("dlq/read", {"key": queue["key"]}))
    assert {reply.status for reply in replies} == {200}
    return b"".join(reply.body for reply in replies).decode()


async def read_by(gateway, client):
    records = (await gateway.get("/admin/audit", limit=1000)).json["items"]
    mine = (r for r in records if (r["actor"], r["action"]) == (client.name, "payload.read"))
    return {(record["subject"], record["detail"]["part"]) for record in mine}


async def test_a_viewer_sees_everything_but_payloads_and_is_offered_no_action(gateway):
    viewer = await new_key(gateway, role="viewer", allow=[])

    pages, answers = await crawl(viewer), await reads(gateway, viewer)

    assert {url("/runs/run", id=run.id) for run in gateway.runs} <= pages.keys()
    assert any("/dead-letters/queue" in path for path in pages)
    assert [path for path, text in pages.items() if MARKER in text] == []
    assert actions_on(pages) == {"Sign out"}
    assert ('"hold"' in answers, MARKER in answers) == (True, False)
    assert not await read_by(gateway, viewer)


async def test_a_viewer_cannot_find_a_payload_out_by_filtering(gateway):
    queues = (await gateway.call("dlq/list", {})).json["queues"]
    [key] = [queue["key"] for queue in queues if queue["key"]["category"] == "callback"]

    async def found(role):
        client = await new_key(gateway, role=role)  # With the grant *, which adds nothing here.
        return len(await Dlq(client, None).messages(key, filter={"text": MARKER}))

    assert (await found("viewer"), await found("operator")) == (0, 1)


async def test_an_operator_reads_payloads_and_each_read_is_recorded(gateway):
    operator, done = await new_key(gateway, role="operator", allow=[]), gateway.runs[0]

    pages, answers = await crawl(operator), await reads(gateway, operator)
    artifact = await operator.call("runs/artifact", {"runId": done.id, "name": "receipt"})

    assert MARKER in pages[f"/console/operations/{done.token}/outcome"]
    assert (MARKER in answers, artifact.json["text"]) == (True, MARKER)
    assert {"Delete…", "Raise it"} <= actions_on(pages)
    read = await read_by(gateway, operator)
    assert {(done.id, f"runs/{name}") for name in ("get", "history", "artifact")} <= read
    assert {(done.token, "input"), (done.token, "outcome")} <= read
    assert "dlq/read" in {part for _, part in read}


async def test_an_operators_actions_are_recorded_when_they_come_by_the_api(gateway):
    operator = await new_key(gateway, role="operator", allow=[])
    key = await Dlq(gateway, gateway.parts.ledger).fill("https://other.test/", [1])

    await Dlq(operator, None).call("delete", key)
    await Runs(operator).call("raise_event", runId=gateway.runs[1].id, name="note", eventId="1")

    records = (await gateway.get("/admin/audit", limit=2)).json["items"]
    assert [(r["actor"], r["action"]) for r in records] == [
        (operator.name, "run.event"),
        (operator.name, "dlq.delete"),
    ]
