"""What a team can test with the kit."""

import asyncio
import logging
import threading
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from nexusrpc import HandlerError, HandlerErrorType, OperationError
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow

import nexusgw
from harness.bank import Bank, BankHandler, Charge, Receipt
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.testing import gateway

pytestmark = pytest.mark.server
DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def _logs_no_errors(caplog):
    yield
    errors = [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR]
    assert not [message for message in errors if "left a dead letter" not in message]


async def test_request_ids_and_grants_belong_to_each_key():
    bank = BankHandler()
    async with gateway(bank.app) as gw:
        shop, again, other = (gw.client(key=name) for name in ("shop", "shop", "other"))
        calls = (c.call(Bank.charge, Charge(400), request_id="k") for c in (shop, again, other))
        assert [receipt.payer for receipt in await asyncio.gather(*calls)] == [
            "shop",
            "shop",
            "other",
        ]
        assert len(bank.contexts) == 2
        with pytest.raises(HandlerError) as raised:
            await gw.client(key="reader", allow=["main/bank/read"]).call(Bank.charge, Charge(1))
        assert raised.value.type == HandlerErrorType.UNAUTHORIZED


async def test_a_slow_handlers_outcome_comes_as_a_callback():
    bank = BankHandler()
    bank.open.clear()
    async with gateway(bank.app) as gw:
        options = {"callback_url": gw.callback_url, "headers": {"Request-Timeout": "1ms"}}
        handle = await gw.client().start(Bank.charge, Charge(400), **options)
        assert not gw.callbacks
        bank.open.set()
        callback = await gw.wait_for_callback(handle.token)
        assert (callback.state, callback.json()["cents"]) == ("succeeded", 400)
        assert gw.callbacks == [callback]


async def crashed_in_the_handler(gw, bank):
    bank.open.clear()
    calling = asyncio.create_task(
        gw.client(key="shop").call(Bank.charge, Charge(4), request_id="k")
    )
    await bank.entered.wait()
    await gw.crash()
    bank.open.set()
    return await calling


async def test_after_a_crash_the_handler_runs_again_under_the_same_request_id():
    bank = BankHandler()
    async with gateway(bank.app) as gw:
        assert await crashed_in_the_handler(gw, bank) == Receipt(4, "shop")
        assert await gw.dead_letters() == []
    first, second = bank.contexts
    assert first.request_id == second.request_id


async def test_at_most_once_makes_a_crash_an_unknown_outcome_and_a_dead_letter():
    bank = BankHandler()
    async with gateway(bank.app, policies={"*": {"idempotency": "at_most_once"}}) as gw:
        with pytest.raises(nexusgw.OutcomeUnknown) as raised:
            await crashed_in_the_handler(gw, bank)
        [letter] = await gw.dead_letters()
    assert (letter.category, letter.request_id) == ("unknown_outcome", "k")
    assert (letter.token, len(bank.contexts)) == (raised.value.token, 1)


async def test_with_idempotency_off_the_call_after_a_crash_is_a_new_operation():
    bank = BankHandler()
    async with gateway(bank.app, policies={"*": {"idempotency": "off"}}) as gw:
        assert await crashed_in_the_handler(gw, bank) == Receipt(4, "shop")
    assert len({ctx.request_id for ctx in bank.contexts}) == 2


@service_handler(name="stubborn")
class Stubborn:
    """Each of these still returns a result after the crash has cut it off."""

    def __init__(self):
        self.entered, self.may_end = threading.Event(), threading.Event()

    @sync_operation
    async def catching(self, ctx: StartOperationContext, input: None) -> str:
        self.entered.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            return "done"

    @sync_operation
    def threaded(self, ctx: StartOperationContext, input: None) -> str:
        self.entered.set()
        self.may_end.wait()
        return "done"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["catching", "threaded"])
async def test_nothing_that_a_crashed_gateway_does_reaches_the_ledger(name):
    stubborn, policies = Stubborn(), {"*": {"idempotency": "at_most_once"}}
    async with gateway(nexusgw.App(handlers=[stubborn]), policies=policies) as gw:
        calling = asyncio.create_task(gw.client(timeout=60).call(f"stubborn/{name}"))
        await eventually(stubborn.entered.is_set)
        await gw.crash()
        stubborn.may_end.set()
        with pytest.raises(nexusgw.OutcomeUnknown):
            await calling
        assert [letter.category for letter in await gw.dead_letters()] == ["unknown_outcome"]


async def test_the_lifespan_runs_once_for_each_life():
    @asynccontextmanager
    async def lifespan(client):
        events.append("opened")
        yield
        events.append("closed")

    events = []
    async with gateway(nexusgw.App(lifespan=lifespan)) as gw:
        await gw.crash()
    assert events == ["opened", "closed", "opened", "closed"]


async def test_a_deadline_a_day_away_passes_and_the_clock_outlives_a_crash():
    bank = BankHandler()
    async with gateway(bank.app) as gw:
        handle = await gw.client().start(Bank.transfer, Charge(400), operation_timeout=DAY)
        await gw.advance(DAY - timedelta(hours=1))
        await gw.crash()
        with pytest.raises(nexusgw.OutcomePending):
            await handle.result(max_wait=0.05)
        await gw.advance(3600)
        with pytest.raises(OperationError, match="Operation-Timeout") as raised:
            await handle.result()
        assert raised.value.__cause__.type == "OperationTimeout"
        await bank.canceled.wait()


@pytest.mark.parametrize("option", ["delay", "start_at"])
async def test_a_call_that_is_put_off_for_a_day_runs_when_the_day_has_passed(option):
    bank, when = BankHandler(), {"delay": DAY, "start_at": datetime.now(UTC) + DAY}[option]
    async with gateway(bank.app) as gw:
        handle = await gw.client().start(Bank.charge, Charge(400), **{option: when})
        await gw.advance(DAY - timedelta(hours=1))
        with pytest.raises(nexusgw.OutcomePending):
            await handle.result(max_wait=0.05)
        assert not bank.contexts
        await gw.advance(timedelta(hours=1))
        assert await handle.result(max_wait=30) == Receipt(400)


async def test_a_running_handler_is_not_disturbed_by_the_clock():
    bank = BankHandler()
    bank.open.clear()
    async with gateway(bank.app) as gw:
        calling = asyncio.create_task(gw.client().call(Bank.charge, Charge(400)))
        await bank.entered.wait()
        await gw.advance(DAY)
        bank.open.set()
        assert (await calling, len(bank.contexts)) == (Receipt(400), 1)


async def test_past_retention_a_request_id_is_free_again():
    bank = BankHandler()
    async with gateway(bank.app) as gw:
        for days, runs in [(0, 1), (6, 1), (2, 2)]:
            await gw.advance(days * DAY)
            await gw.client().call(Bank.charge, Charge(400), request_id="k")
            assert len(bank.contexts) == runs


@workflow.defn(sandboxed=False)
class Approval:
    def __init__(self):
        self.by = None

    @workflow.signal
    def approve(self, by: str) -> None:
        self.by = by

    @workflow.run
    async def run(self) -> str:
        await workflow.wait_condition(lambda: self.by is not None)
        return self.by


@service_handler(name="approvals")
class Approvals:
    @nexus.workflow_run_operation
    async def ask(
        self, ctx: nexus.WorkflowRunOperationContext, id: str
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Approval.run, id=id)


async def double(run, payload):
    return await run.step("double", lambda: payload * 2)


@pytest.mark.slow
async def test_with_temporal_a_workflow_outlives_a_crash_and_a_run_runs():
    app = nexusgw.App(handlers=[Approvals()], workflows=[Approval], runs={"double": double})
    async with gateway(app, temporal=True) as gw:
        client = gw.client(timeout=60)
        handle = await client.start(Approvals.ask, "order-1")
        await gw.crash()
        await gw.temporal.get_workflow_handle("order-1").signal(Approval.approve, "Ada")
        assert await handle.result() == "Ada"
        assert await client.call("runs/execute", {"handler": "double", "payload": 21}) == 42


async def test_without_temporal_what_needs_it_says_so():
    async with gateway(nexusgw.App(handlers=[Approvals()], workflows=[Approval])) as gw:
        with pytest.raises(HandlerError, match="needs Temporal"):
            await gw.client().call(Approvals.ask, "order-1")
        with pytest.raises(RuntimeError, match="temporal=True"):
            _ = gw.temporal


async def test_settings_come_from_keywords_alone(monkeypatch):
    monkeypatch.setenv("NEXUSGW_REQUIRE_KEYS", "true")
    async with gateway(BankHandler().app) as gw:
        assert await gw.client().call(Bank.charge, Charge(1)) == Receipt(1)


async def test_keys_can_be_required():
    async with gateway(BankHandler().app, require_keys=True) as gw:
        assert await gw.client(key="shop").call(Bank.charge, Charge(1)) == Receipt(1, "shop")
        with pytest.raises(HandlerError, match="An API key is needed"):
            await gw.client().call(Bank.charge, Charge(1))


async def test_an_app_that_cannot_start_raises():
    with pytest.raises(SetupError, match="Approval, which is not registered"):
        await gateway(nexusgw.App(handlers=[Approvals()])).__aenter__()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"app": BankHandler()}, r"app=...\) takes a nexusgw.App"),
        ({"temporal": 7233}, r"temporal=...\) takes True"),
        ({"database": "postgresql://"}, r"database=...\) cannot be set"),
        ({"polices": {}}, "polices: unknown name"),
        ({"policies": {"*": {"idempotency": "once"}}}, "idempotency: .* 'at_most_once'"),
    ],
)
def test_a_wrong_argument_is_named_at_once(arguments, said):
    with pytest.raises((TypeError, ValueError), match=said):
        gateway(**{"app": nexusgw.App()} | arguments)


async def test_a_wrong_argument_to_a_method_is_named_at_once():
    async with gateway(nexusgw.App()) as gw:
        gw.client(key="shop")
        for wrong, said in [
            ({"key": "two words"}, "name: a name has"),
            ({"key": "shop", "allow": "main/*"}, "takes a list of grants"),
            ({"key": "shop", "allow": ["main/*"]}, "other grants already"),
        ]:
            with pytest.raises((TypeError, ValueError), match=said):
                gw.client(**wrong)
        for duration in ("1d", -1):
            with pytest.raises((TypeError, ValueError), match=r"duration=...\) takes a timedelta"):
                await gw.advance(duration)
