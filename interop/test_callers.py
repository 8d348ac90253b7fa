"""The same Checkout workflow, written on each official SDK, calls one gateway."""

import sys
from dataclasses import dataclass
from subprocess import TimeoutExpired

import pytest

from harness.children import Child
from harness.gateways import ROOT
from harness.temporal import both_routes
from interop.observe import ending_of

COMMANDS = {
    "python": [sys.executable, "-m", "interop.python.caller"],
    "go": ["interop/go/bin/caller"],
    "java": [
        "java",
        "-cp",
        "interop/java/target/classes:interop/java/target/dependency/*",
        "example.Caller",
    ],
    "typescript": ["node", "interop/typescript/dist/caller.js"],
}

pytestmark = both_routes


@dataclass
class Checkout:
    language: str
    seen: dict
    events: list

    def call(self, operation):
        """The attributes of each event in the first call of an operation, by a short name."""
        found, scheduled = {}, None
        for event in self.events:
            name = event.WhichOneof("attributes")
            if not name.startswith("nexus_operation_"):
                continue
            attributes = getattr(event, name)
            name = name.removeprefix("nexus_operation_").removesuffix("_event_attributes")
            if name == "scheduled" and not found and attributes.operation == operation:
                scheduled, found[name] = event.event_id, attributes
            elif name != "scheduled" and attributes.scheduled_event_id == scheduled:
                found[name] = attributes
        return found


@pytest.fixture(scope="module")
async def endpoint(cluster, gateway):
    async with cluster.endpoint_for(gateway) as endpoint:
        yield endpoint.spec.name


@pytest.fixture(scope="module", params=COMMANDS)
async def checkout(request, cluster, endpoint, tmp_path_factory):
    """Runs one language's program to its end."""
    language = request.param
    command = [*COMMANDS[language], cluster.address, cluster.callers.namespace, endpoint]
    program = Child(command, tmp_path_factory.mktemp(language) / "caller.log", cwd=ROOT)
    program.spawn()
    try:
        assert await program.ended(120) == 0, program.output
    except TimeoutExpired:
        pytest.fail(f"The {language} caller is stuck:\n{program.output[-6000:]}")
    finally:
        await program.kill()
    handle = cluster.callers.get_workflow_handle(f"checkout-{language}")
    return Checkout(language, await handle.result(), list((await handle.fetch_history()).events))


def test_a_synchronous_result_arrives(checkout):
    assert checkout.seen["fee"] == 75


def test_an_asynchronous_result_arrives(checkout):
    assert checkout.seen["receipt"] == f"receipt-{checkout.language}-1"
    assert list(checkout.call("charge")) == ["scheduled", "started", "completed"]


def test_an_operation_needs_neither_input_nor_result(checkout):
    ping = checkout.call("ping")
    assert ping["scheduled"].input.data == b""
    assert ping["completed"].result.metadata["encoding"] == b"binary/null"


def test_a_failure_keeps_its_type_and_details(checkout):
    assert (checkout.seen["failure"], checkout.seen["limit"]) == ("CardDeclined", 100_000)


async def test_a_cancel_reaches_the_work_and_comes_back(checkout, cluster):
    assert checkout.seen["canceled"] is True
    assert "canceled" in checkout.call("hold")
    assert await ending_of(cluster, f"hold-{checkout.language}-3") == "CANCELED"


async def test_a_timeout_is_the_sdks_own_error_and_cancels_the_work(checkout, cluster):
    assert checkout.seen["timedOut"] is True
    assert await ending_of(cluster, f"hold-{checkout.language}-4") == "CANCELED"


def test_a_header_reaches_the_handler(checkout):
    assert checkout.seen["tenant"] == "acme"


def test_a_protobuf_message_crosses_both_ways(checkout):
    assert checkout.seen["settles"] == 1_700_172_800
    settlement = checkout.call("settlement")
    for payload in (settlement["scheduled"].input, settlement["completed"].result):
        assert payload.metadata["messageType"] == b"google.protobuf.Timestamp"
