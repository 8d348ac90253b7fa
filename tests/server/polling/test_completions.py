"""Late outcomes: how they reach Temporal, and how soon the gateway learns of them."""

import asyncio

import pytest
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from temporalio.exceptions import ApplicationError, CancelledError
from temporalio.service import RPCError, RPCStatusCode

from harness.callers import failure_of
from harness.gateways import in_process
from harness.histories import token_of
from harness.scripted import Script, app
from nexusgw.engine import endings
from nexusgw.engine.reconciler import Reconciler
from nexusgw.temporal import completions
from nexusgw.temporal.workflows import Workflows


async def delivered(gateway, token):
    await gateway.operation(token, lambda view: view["callbacks"][0]["state"] == "delivered")


async def test_a_slow_handlers_error_keeps_its_type_details_and_causes(gateway, cluster, call):
    error = HandlerError("No such account", type=HandlerErrorType.NOT_FOUND)
    error.__cause__ = ApplicationError("Closed", {"since": 2020}, type="Account")
    script = Script(gateway, "sync", error, held=True)
    caller = await call(script)
    token = await token_of(caller)
    script.release()

    failure = await failure_of(caller)
    assert (failure.type, failure.message) == (HandlerErrorType.NOT_FOUND, "No such account")
    assert (failure.__cause__.type, failure.__cause__.details) == ("Account", ({"since": 2020},))

    await delivered(gateway, token)
    [sent] = await gateway.parts.ledger.outbox.of((await gateway.parts.ledger.by_token(token)).id)
    history = await cluster.handlers.get_workflow_handle(
        f"nexusgw-completion/{sent.ref}"
    ).fetch_history()
    [callback] = history.events[0].workflow_execution_started_event_attributes.completion_callbacks
    assert [link.workflow_event.workflow_id for link in callback.links] == [caller.id]


async def test_a_late_cancellation_keeps_its_message_only_at_the_gateway(gateway, call):
    error = OperationError("The bank stopped it", state=OperationErrorState.CANCELED)
    error.__cause__ = ApplicationError("Frozen", type="Account")
    script = Script(gateway, "sync", error, held=True)
    caller = await call(script)
    token = await token_of(caller)
    script.release()

    failure = await failure_of(caller)
    assert isinstance(failure, CancelledError)
    assert (failure.message, failure.__cause__) == ("operation canceled", None)
    stored = (await gateway.result(token)).body
    assert (b"The bank stopped it" in stored, b"Frozen" in stored) == (True, True)


@pytest.mark.slow
async def test_a_completion_that_was_started_and_left_is_closed_later(gateway, call, monkeypatch):
    async def die_once(client, task):
        monkeypatch.undo()
        raise RPCError("cut", RPCStatusCode.UNAVAILABLE, b"")

    monkeypatch.setattr(completions, "_close", die_once)
    caller = await call(Script(gateway, "backed", order="succeed"))

    assert await caller.result() == "done"
    view = await gateway.operation(await token_of(caller), lambda v: v["callbacks"][0]["tries"] > 1)
    await delivered(gateway, view["token"])


@pytest.mark.slow
async def test_an_ending_that_nobody_watches_is_found_with_no_question_about_the_others(
    cluster, sqlite, monkeypatch
):
    async def outcome(self, workflow):
        asked.append(workflow.id)
        return await real(self, workflow)

    asked, real = [], Workflows.outcome
    monkeypatch.setattr(endings.Endings, "_is_recent", lambda *_: False)
    monkeypatch.setattr(Workflows, "outcome", outcome)
    monkeypatch.setattr(Reconciler, "reconcile", lambda self: asyncio.sleep(0))
    async with in_process(app, sqlite, **cluster.settings) as gateway:
        scripts = [Script(gateway, "backed") for _ in range(5)]
        tokens = [await script.accepted() for script in scripts]
        await scripts[2].workflow.signal("order", "continue and succeed")

        assert (await gateway.result(tokens[2])).json == "done"
        assert set(asked) == {scripts[2].id}


async def test_a_recent_ending_needs_no_list_and_no_round(cluster, sqlite, monkeypatch):
    monkeypatch.setattr(endings.Endings, "list_ended", lambda self: asyncio.sleep(0))
    async with in_process(app, sqlite, reconcile_interval="1h", **cluster.settings) as gateway:
        script = Script(gateway, "backed")
        token = await script.accepted()
        await script.workflow.signal("order", "continue and succeed")

        assert (await gateway.result(token)).json == "done"


async def test_replicas_ask_about_each_open_workflow_once_in_a_round(
    cluster, postgres, monkeypatch
):
    def noting(replica):
        async def ask(operation):
            asked.append((operation.request_id, replica))
            if len(asked) <= 2:
                await both_at_work.wait()
            return True

        return ask

    asked, both_at_work = [], asyncio.Barrier(2)
    monkeypatch.setattr("nexusgw.engine.reconciler._AT_ONCE", 1)
    settings = cluster.settings | {"reconcile_interval": "1h"}
    async with (
        in_process(app, postgres, **settings) as one,
        in_process(app, postgres, **settings) as two,
    ):
        scripts = [Script(one, "backed", task_queue="nobody") for _ in range(6)]
        for script in scripts:
            await script.accepted()
        reconcilers = [replica.parts.engine.reconciler for replica in (one, two)]
        for number, reconciler in enumerate(reconcilers):
            reconciler.ask = noting(number)

        await asyncio.gather(*(reconciler.reconcile() for reconciler in reconcilers))
        await reconcilers[0].reconcile_if_due()

    assert sorted(id for id, _ in asked) == sorted(script.id for script in scripts)
    assert {replica for _, replica in asked} == {0, 1}
