"""The log of a real process, and how one record is written."""

import json
import logging
import os
import pty
import subprocess
import sys

import pytest

from harness.gateways import GatewayProcess
from harness.names import unique
from nexusgw.telemetry.logs import JsonFormatter, TerminalFormatter
from tests.telemetry.app import APP
from tests.telemetry.reading import declare, logged

TOKEN = "01b2" * 12
HOSTILE = 'a"\n12:00:00.000 ERROR   forged\r\x1b[2J\u2028\u202e\udc80 %s é'


@pytest.fixture(scope="module")
async def process(cluster, tmp_path_factory):
    settings = {"task_queue": (queue := unique("queue")), **cluster.settings}
    async with GatewayProcess(APP, tmp_path_factory.mktemp("logs"), **settings) as process:
        process.queue = queue
        yield process


async def test_a_handlers_records_name_their_call_and_lose_their_secrets(process):
    id = 'order "7" %s é'
    inbox = (await process.http.start("depot/chatter", "card 4111", id=id)).json

    record = await logged(process, "Reporting", request_id=id)
    assert record.pop("time").endswith("Z")
    assert record == {
        "level": "INFO",
        "logger": "depot",
        "pid": process.process.pid,
        "message": f"Reporting to {process.http.url}/completions/[redacted]",
        "endpoint": "main",
        "service": "depot",
        "operation": "chatter",
        "request_id": id,
        "shelf": 7,
    }
    await logged(process, "Through the SDK", request_id=id, logger="temporalio.nexus")
    await logged(process, "Old shelf", request_id=id, level="WARNING")
    assert inbox.rpartition("/")[2] not in process.output


async def test_a_fault_is_logged_under_its_id_without_the_input(process):
    reply = await process.http.start("depot/read_card", "card 4111", id="bad-card")
    record = await logged(process, "unexpected exception", request_id="bad-card")
    assert record["message"].rstrip(")").split()[-1] in reply.message
    assert "ValidationError" in record["exception"]

    for order in ({"customer": "c", "speed": "card 4111"}, {"customer": {"card 4111": 1}}):
        assert (await process.http.start("shop/order", order)).status == 400
    assert "card 4111" not in process.output


async def test_a_failing_callback_and_a_dead_letter_name_their_call(process, receiver):
    gateway, receiver.answers = process.http, {"/down": 503, "/gone": 410, "/s/o": 500}
    headers = {"Nexus-Callback-Authorization": "swordfish", "Request-Timeout": "0ms"}
    for path in ("down", "gone"):
        callback = f"{receiver.url}/{path}?key=swordfish"
        await gateway.start("depot/deliver", "tea", id=path, headers=headers, callback=callback)
    once = {"*": {"idempotency": "at_most_once"}}
    on = await declare(gateway, {"type": "nexus", "url": receiver.url}, policies=once)
    await gateway.start("s/o", on=on, id="lost")

    await logged(process, "sent again: HTTP 503", request_id="down", level="WARNING")
    await logged(process, "dead letter: HTTP 410", request_id="gone", level="ERROR")
    await logged(process, "dead letter (unknown_outcome)", request_id="lost", endpoint=on)
    assert "swordfish" not in process.output


async def test_workflows_and_the_sdks_core_write_json_too(process, cluster):
    handle = await cluster.handlers.start_workflow(
        "Stumble", id=unique("stumble"), task_queue=process.queue
    )
    record = await logged(process, "Failed activation on workflow Stumble")
    assert "request_id" not in record
    await logged(process, "Failing workflow task", logger="temporalio.core")
    await handle.terminate()


async def test_with_tracing_off_nothing_of_it_is_loaded_or_changed(process):
    headers = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}
    seen = await process.http.start("shop/headers", headers=headers)
    assert seen.json["traceparent"] == headers["traceparent"]
    modules = (await process.http.start("depot/modules")).json
    assert "nexusgw.telemetry.tracing" in modules
    assert [name for name in modules if "opentelemetry" in name] == []


def test_a_terminal_gets_lines():
    script = "from nexusgw.telemetry.logs import *; configure_logging(); logging.warning('Hello')"
    ours, theirs = pty.openpty()
    env = os.environ | {"NO_COLOR": "1"}
    subprocess.run([sys.executable, "-c", script], stderr=theirs, env=env, check=True)
    assert os.read(ours, 1000)[12:] == b" WARNING root: Hello\r\n"
    os.close(ours)
    os.close(theirs)


def record(message, **extra):
    return logging.makeLogRecord({"name": "app", "levelname": "INFO", "msg": message, **extra})


def test_any_text_stays_one_json_value():
    loop = []
    loop.append(loop)
    extra = {"level": "forged", "note": HOSTILE, "ratio": float("nan"), "loop": loop}
    line = JsonFormatter().format(record(HOSTILE, **extra))
    assert line.isascii()
    assert line.isprintable()
    entry = json.loads(line)
    assert [entry[name] for name in ("message", "note", "level", "ratio")] == (
        [HOSTILE, HOSTILE, "INFO", "nan"]
    )


def test_no_text_can_pass_for_a_record_or_steer_a_terminal():
    written = record(HOSTILE, note=HOSTILE, exc_info=(OSError, OSError(HOSTILE), None))
    first, *rest = TerminalFormatter(colour=False).format(written).splitlines()
    assert len(rest) == 3
    assert all(line.startswith("    ") for line in rest)
    assert all(line.isprintable() for line in (first, *rest))
    assert "é" in rest[0]


@pytest.mark.parametrize("formatter", [JsonFormatter(), TerminalFormatter(colour=True)])
@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"key ngw_{'5e' * 32}.", "key [redacted]."),
        (f"/operations/{TOKEN}/result", "/operations/[redacted]/result"),
        (f"callback=%2Fcompletions%2F{TOKEN}&x", "callback=%2Fcompletions%2F[redacted]&x"),
        ("postgresql://gateway:p@ss@db/x", "postgresql://[redacted]@db/x"),
        ("jwt=eyJhbGciOi.eyJzdWIi.c2ln-_ sent", "jwt=[redacted] sent"),
        ("Bearer eyJhbGciOi.eyJzdWIi.c2ln sent", "Bearer [redacted] sent"),
        (f"http://db:5432/a@b {'0a' * 32} {'0a' * 16}", None),
    ],
)
def test_secrets_are_taken_out_of_every_field(formatter, text, left):
    written = record(text, note=[text], exc_info=(OSError, OSError(text), None))
    assert formatter.format(written).count(left or text) == 3
