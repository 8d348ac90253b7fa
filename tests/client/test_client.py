"""`Client` against a real gateway."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import pytest
from google.protobuf.duration_pb2 import Duration
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter, PayloadCodec

import nexusgw
from harness.bank import Bank, BankHandler, Charge, Receipt, busy, declined
from harness.client import Http
from harness.gateways import in_process
from harness.waiting import eventually
from nexusgw.client import operations


@asynccontextmanager
async def serving(app, options=None, **settings):
    async with nexusgw.testing.gateway(app, **settings) as gateway:
        yield gateway.client(**{"data_converter": None} | (options or {})), gateway


async def complete(ctx, result, state="succeeded"):
    await Http(ctx.callback_url).post("", result, headers={"Nexus-Operation-State": state})


async def test_a_contract_a_handler_and_a_name_all_reach_the_same_operation():
    bank = BankHandler()
    async with serving(bank.app) as (client, _):
        for operation in (Bank.charge, BankHandler.charge):
            assert await client.call(operation, Charge(400), request_id="1") == Receipt(400)
        for name in ("bank/charge card", "main/bank/charge%20card"):
            assert (await client.call(name, {"cents": 400}, request_id="1"))["cents"] == 400
        typed = await client.call(name, Charge(400), request_id="1", result_type=Receipt)
    assert (typed, len(bank.contexts)) == (Receipt(400), 1)


def test_the_service_is_found_also_where_nexusrpc_does_not_name_it():
    assert operations._search(Bank.charge).name == "bank"


@service_handler(name="kinds")
class Kinds:
    @sync_operation
    async def blob(self, ctx: StartOperationContext, input: bytes) -> bytes:
        return input[::-1]

    @sync_operation
    async def message(self, ctx: StartOperationContext, input: int) -> Duration:
        return Duration(seconds=input)

    @sync_operation
    async def seconds(self, ctx: StartOperationContext, input: Duration) -> int:
        return input.seconds

    @sync_operation
    async def nothing(self, ctx: StartOperationContext, input: None) -> None:
        pass

    @sync_operation
    async def describe(self, ctx: StartOperationContext, input: Any) -> str:
        return repr(input)


async def test_bytes_messages_and_nothing_go_both_ways():
    async with serving(nexusgw.App(handlers=[Kinds()])) as (client, _):
        assert await client.call(Kinds.blob, b"\xff\x00") == b"\x00\xff"
        assert await client.call(Kinds.message, 7) == Duration(seconds=7)
        assert await client.call(Kinds.seconds, Duration(seconds=7)) == 7
        assert await client.call("kinds/nothing") is None
        assert [await client.call(Kinds.describe, v) for v in (None, b"")] == ["None", "b''"]
        with pytest.raises(TypeError, match="succeeded, but its result cannot be read"):
            await client.call("kinds/seconds", Duration(seconds=7), result_type=Receipt)


class Reversing(PayloadCodec):
    def __init__(self):
        self.decoded = 0

    async def encode(self, payloads):
        metadata = {"encoding": b"binary/reversed"}
        return [Payload(metadata=metadata, data=p.SerializeToString()[::-1]) for p in payloads]

    async def decode(self, payloads):
        self.decoded += len(payloads)
        return [Payload.FromString(p.data[::-1]) for p in payloads]


async def test_a_data_converter_encodes_the_input_and_decodes_results_and_details():
    ours, theirs = (DataConverter(payload_codec=Reversing()) for _ in range(2))
    app = replace(BankHandler(declined()).app, data_converter=theirs)
    async with serving(app, {"data_converter": ours}) as (client, _):
        with pytest.raises(OperationError) as raised:
            await client.call(Bank.charge, Charge(400))
        assert await client.call(Bank.charge, Charge(400)) == Receipt(400)
    assert raised.value.__cause__.details == ({"short_by": 7},)
    assert (ours.payload_codec.decoded, theirs.payload_codec.decoded) == (2, 2)


async def test_a_failure_and_a_refusal_are_raised_with_their_causes():
    refusal = HandlerError("Not your card", type=HandlerErrorType.UNAUTHORIZED)
    refusal.__cause__ = declined().__cause__
    async with serving(BankHandler(declined(), refusal).app) as (client, _):
        with pytest.raises(OperationError, match="Declined") as failed:
            await client.call(Bank.charge, Charge(400), request_id="1")
        with pytest.raises(HandlerError, match="Not your card") as refused:
            await client.call(Bank.charge, Charge(400))
        with pytest.raises(HandlerError, match="different input") as reused:
            await client.call(Bank.charge, Charge(401), request_id="1")

    assert failed.value.state == OperationErrorState.FAILED
    assert failed.value.__cause__.type == refused.value.__cause__.type == "NoFunds"
    assert (refused.value.type, reused.value.type) == (refusal.type, HandlerErrorType.CONFLICT)
    assert not isinstance(refused.value, nexusgw.OutcomePending)


async def test_an_unknown_outcome_is_no_failure_and_names_its_request():
    policies = {"*": {"idempotency": "at_most_once"}}
    async with serving(BankHandler(OSError()).app, policies=policies) as (client, gateway):
        with pytest.raises(nexusgw.OutcomeUnknown) as raised:
            await client.call(Bank.charge, Charge(400))
        operation = (await Http(gateway.url).get(f"/operations/{raised.value.token}")).json
    assert not isinstance(raised.value, OperationError | HandlerError)
    assert operation["request_id"] == raised.value.request_id


async def test_what_is_retryable_is_retried_under_one_request_id():
    bank = BankHandler(busy(), busy())
    async with serving(bank.app) as (client, _):
        assert await client.call(Bank.charge, Charge(400)) == Receipt(400)
    assert (len(bank.contexts), len({ctx.request_id for ctx in bank.contexts})) == (3, 1)


async def test_a_call_that_is_given_up_can_be_taken_up_again_by_its_request_id():
    bank = BankHandler()
    bank.open.clear()
    async with serving(bank.app) as (client, _):
        with pytest.raises(nexusgw.OutcomePending, match="max_wait") as raised:
            await client.call(Bank.charge, Charge(400), max_wait=0.2)
        bank.open.set()
        request_id = raised.value.request_id
        assert await client.call(Bank.charge, Charge(400), request_id=request_id) == Receipt(400)
    assert request_id in str(raised.value)
    assert len(bank.contexts) == 1


@pytest.mark.parametrize(("idempotency", "runs"), [("on", 1), ("off", 3)])
async def test_a_handler_may_outlast_many_requests(idempotency, runs):
    bank, policies = BankHandler(), {"*": {"idempotency": idempotency}}
    bank.open.clear()
    async with serving(bank.app, policies=policies) as (client, _):
        brief = {"Request-Timeout": "1ms"}
        calling = asyncio.create_task(client.call(Bank.charge, Charge(400), headers=brief))
        await eventually(lambda: len(bank.contexts) == runs)
        with pytest.raises(nexusgw.OutcomePending):  # Meanwhile the first call's requests expire.
            await client.call(Bank.charge, Charge(1), max_wait=0.1)
        bank.open.set()
        assert await calling == Receipt(400)
    assert sum(ctx.headers.get("request-timeout") in ("1ms", None) for ctx in bank.contexts) == runs


async def test_a_handle_waits_for_a_later_outcome_and_can_be_made_again_from_its_token():
    bank = BankHandler()
    async with serving(bank.app) as (client, _):
        handle = await client.start(Bank.transfer, Charge(400), request_id="1")
        with pytest.raises(nexusgw.OutcomePending) as raised:
            await handle.result(max_wait=timedelta(milliseconds=20))
        assert (raised.value.request_id, raised.value.token) == ("1", handle.token)

        waiting = asyncio.create_task(handle.result())
        await complete(bank.contexts[0], {"cents": 400})
        again = client.handle(handle.token, result_type=Receipt)
        assert await waiting == await again.result() == Receipt(400)


async def test_a_start_does_not_wait_for_a_slow_handler():
    bank = BankHandler()
    bank.open.clear()
    async with serving(bank.app) as (client, _):
        handle = await client.start(Bank.charge, Charge(4), headers={"Request-Timeout": "50ms"})
        bank.open.set()
        assert await handle.result() == Receipt(4)


async def test_a_cancel_reaches_the_handler():
    bank = BankHandler()
    async with serving(bank.app) as (client, _):
        handle = await client.start(Bank.transfer, Charge(400))
        await client.handle(handle.token).cancel()
        await bank.canceled.wait()
        await complete(bank.contexts[0], {"message": "Called off"}, "canceled")
        with pytest.raises(OperationError, match="Called off") as raised:
            await handle.result()
        assert raised.value.state == OperationErrorState.CANCELED
        with pytest.raises(HandlerError, match="No operation has this token"):
            await client.handle("absent").cancel()


async def test_a_call_outlives_a_restart_of_the_gateway_with_one_run_of_its_handler(sqlite):
    bank = BankHandler()
    async with in_process(bank.app, sqlite) as gateway:
        client, port = nexusgw.Client(gateway.url), gateway.parts.settings.port
        calling = asyncio.create_task(client.call(Bank.transfer, Charge(400)))
        await eventually(lambda: bank.contexts and not len(gateway.parts.engine.attempts))
    async with in_process(bank.app, sqlite, port=port), client:
        await complete(bank.contexts[0], {"cents": 400})
        assert (await calling, len(bank.contexts)) == (Receipt(400), 1)


async def test_a_key_is_text_or_a_function_or_the_password_in_the_url():
    async with serving(BankHandler().app) as (_, gateway):
        created = await Http(gateway.url).post("/admin/keys", {"name": "shop", "allow": ["main/*"]})
        secret = created.json["secret"]
        for client in (
            nexusgw.Client(f" {gateway.url}/ ", key=f"{secret}\n"),
            nexusgw.Client(gateway.url.removeprefix("http://"), key=lambda: secret),
            nexusgw.Client(gateway.url.replace("//", f"//shop:{secret}@")),
        ):
            async with client:
                assert (await client.call(Bank.charge, Charge(1))).payer == "shop"


async def test_threads_share_a_blocking_client():
    def use(url):
        with nexusgw.BlockingClient(url) as client, ThreadPoolExecutor(4) as threads:
            paid = threads.map(lambda n: client.call(Bank.charge, Charge(n)).cents, range(8))
            assert list(paid) == list(range(8))
            handle = client.start(Bank.charge, Charge(9))
            assert client.handle(handle.token, result_type=Receipt).result() == handle.result()
            client.start(Bank.transfer, Charge(400)).cancel()
            with pytest.raises(HandlerError, match="Unknown operation"):
                client.call("bank/absent")

    bank = BankHandler()
    async with serving(bank.app) as (_, gateway):
        await asyncio.to_thread(use, gateway.url)
        await bank.canceled.wait()


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("url", None),
        ("url", ""),
        ("url", "ftp://example.com"),
        ("url", "http://example.com:port"),
        ("key", b"ngw_1"),
        ("key", ""),
        ("key", "ngw_1\nngw_2"),
        ("endpoint", ""),
        ("data_converter", "json"),
        ("timeout", "30s"),
        ("timeout", 0),
        ("timeout", float("nan")),
        ("tls", "ca.pem"),
    ],
)
def test_a_wrong_argument_is_named_at_once(argument, value):
    with pytest.raises((TypeError, ValueError), match=rf"Client\({argument}=\.\.\.\) takes"):
        nexusgw.Client(**{"url": "localhost", argument: value})


@pytest.mark.parametrize(
    ("operation", "options", "said"),
    [
        ("charge", {}, 'such as "payments/charge"'),
        (Bank, {}, "such as Payments.charge"),
        (Bank.charge, {"request_id": 7}, r"request_id=...\) takes a string"),
        (Bank.charge, {"request_id": " "}, r"request_id=...\) takes printable text"),
        (Bank.charge, {"requestid": "1"}, "no option 'requestid'. Its options are: request_id"),
        (Bank.charge, {"delay": -1}, r"delay=...\) takes a timedelta"),
        (Bank.charge, {"start_at": datetime.now(UTC).replace(tzinfo=None)}, "time zone"),
        (Bank.charge, {"headers": {"Tenant": 7}}, "a dict of strings"),
        (Bank.charge, {"headers": {"Tenant": "a\r\nb"}}, "printable text"),
        (Bank.charge, {"max_wait": "1m"}, r"max_wait=...\) takes a timedelta"),
    ],
)
async def test_a_wrong_call_is_named_and_not_sent(operation, options, said, receiver):
    async with nexusgw.Client(receiver.url) as client:
        with pytest.raises((TypeError, ValueError), match=said):
            await client.call(operation, Charge(1), **options)


def test_importing_the_client_loads_none_of_the_server():
    code = "import sys; from nexusgw import BlockingClient, Client; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(ran.stdout.split())
    ours = {name.split(".")[1] for name in loaded if name.startswith("nexusgw.")}
    assert ours == {"app", "base", "client", "payloads", "protocol"}
    assert not loaded & {"aiohttp.web", "asyncpg", "sqlite3", "uvloop", "nexusgw_services"}
