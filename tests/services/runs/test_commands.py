# ruff: noqa: F811
import asyncio
import re

import pytest

from harness.gateways import NEXUSGW, environment
from harness.names import free_port, unique
from harness.runs import Started
from tests.cli.conftest import cli  # noqa: F401

on_sqlite = pytest.mark.parametrize("gateway", ["sqlite"], indirect=True)


@on_sqlite
async def test_start_shows_progress_while_the_run_is_open_and_then_its_result(runs, gateway):
    run = Started(runs, unique("run"), None)
    process = await asyncio.create_subprocess_exec(
        *(*NEXUSGW, "run", "start", "approve", '{"cents": 5}', "--run-id", run.id),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=environment(url=gateway.url),
    )
    assert b'50%  Held  {"cents": 5}' in await process.stderr.readuntil(b"decision")
    await run.event("decision", "yes")
    out, _ = await process.communicate()
    assert (process.returncode, out) == (0, b'{\n  "hold": 1,\n  "decision": "yes"\n}\n')


@on_sqlite
async def test_list_show_event_and_cancel(runs, cli):
    tag = unique("team")
    run_id = (await cli("run", "start", "collect", "2", "--no-wait", "--tag", f"team={tag}")).out
    [listed] = (await cli("run", "list", "--tag", f" team = {tag}", "--json")).json
    assert listed["runId"] == run_id.strip()
    assert listed["runId"] in (await cli("run", "list", "--handler", "collect")).out

    saved = '"\\u001b[2J\x9b naïve"\r\n'.encode("utf-16")
    event = ("run", "event", run_id, "item", "-", "--event-id", "e1")
    said = [(await cli(*event, stdin=saved)).out for _ in range(2)]
    assert said == ["Event raised.\n", "The run already had this event.\n"]
    assert 'item  "\\u001b[2J\\x9b naïve"' in (await cli("run", "show", run_id)).out

    assert (await cli("run", "cancel", run_id)).out == "Cancel requested.\n"
    shown = (await cli("run", "show", run_id, "--follow", "--json")).json
    assert (shown["state"], shown["history"][0]["value"]) == ("canceled", 2)


@on_sqlite
async def test_show_gives_a_result_as_json(runs, cli):
    run = await runs.script(lambda run: asyncio.sleep(0, [None, "2"]))
    await run.outcome()
    assert re.search(r'^result +\[null, "2"\]', (await cli("run", "show", run.id)).out, re.M)


@on_sqlite
async def test_show_gives_a_viewer_the_history_without_its_values(runs, gateway, cli, monkeypatch):
    async def function(run):
        await run.log("private")
        await run.progress(0.5, details="private")
        return "private"

    run = await runs.script(function)
    await run.outcome()
    made = await gateway.post("/admin/keys", {"name": unique("viewer"), "role": "viewer"})
    monkeypatch.setenv("NEXUSGW_KEY", made.json["secret"])
    shown = await cli("run", "show", run.id)
    assert (shown.status, "50%" in shown.out, "private" in shown.out) == (0, True, False), shown
    assert not re.search(r"^result +null", shown.out, re.M)


@on_sqlite
@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (("start", "nap", "yes"), 2, "A string needs its quotes"),
        (("start", "nap", "1", "--tag", "team"), 2, "NAME=VALUE"),
        (("start", "nap", "1", "--at", "soon"), 2, "not a time"),
        (("event", "any", "go", "@/dev/null"), 2, "is empty"),
        (("start", "nop"), 4, "Known handlers"),
        (("start", "scripted", "--max-attempts", "1"), 1, "Failed: The run raised KeyError"),
        (("show", "nobody"), 4, "no run 'nobody'"),
        (("event", "nobody", "go", "--event-id", "e1", "--url", "unreachable"), 5, "--event-id e1"),
    ],
)
async def test_a_mistake_is_explained(cli, args, status, said):
    closed = f"127.0.0.1:{free_port()}"
    ran = await cli("run", *(closed if arg == "unreachable" else arg for arg in args))
    assert (ran.status, said in ran.err) == (status, True), ran


@on_sqlite
@pytest.mark.parametrize(
    ("args", "advice"),
    [(("start", "nap", "--request-id", "r1"), "add --request-id r1"), (("list",), "")],
)
async def test_a_command_advises_only_an_option_that_it_has(cli, args, advice):
    ran = await cli("run", *args, "--url", f"127.0.0.1:{free_port()}")
    assert (ran.status, ran.err.partition("again safely, ")[2].strip()) == (5, advice), ran
