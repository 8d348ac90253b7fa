"""Every ending of a backing workflow reaches the caller, whatever becomes of its completion."""

import asyncio
from datetime import timedelta

import pytest
from temporalio import exceptions
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice import v1 as api
from temporalio.common import RetryPolicy, WorkflowIDConflictPolicy
from temporalio.service import RPCError
from yarl import URL

from harness.callers import failure_of
from harness.receiver import receiving
from harness.scripted import Obedient, Script, behind_temporal, letters_about
from harness.temporal import both_routes
from harness.waiting import eventually
from nexusgw.targets.python.target import PythonTarget

TWO_TRIES = RetryPolicy(initial_interval=timedelta(milliseconds=1), maximum_attempts=2)

# How the workflow is started, what is then done to it, and what its caller sees.
ENDINGS = {
    "success": ({"order": "succeed"}, None, "done"),
    "failure": ({"order": "fail"}, None, exceptions.ApplicationError),
    "cancel": ({}, "cancel", exceptions.CancelledError),
    "terminate": ({}, "terminate", exceptions.TerminatedError),
    "timeout": ({"execution_timeout": timedelta(milliseconds=100)}, None, exceptions.TimeoutError),
    "continue": ({"order": "continue and continue and succeed"}, None, "done"),
    "retry": ({"order": "fail once", "retry_policy": TWO_TRIES}, None, "done"),
    "last retry": ({"order": "fail", "retry_policy": TWO_TRIES}, None, exceptions.ApplicationError),
}


@pytest.fixture(scope="module")
async def reconciling(cluster, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("gateway"), {"reconcile_interval": "200ms"}
    async with behind_temporal(cluster, folder, inbox=False, **settings) as gateway:
        yield gateway


@pytest.fixture(scope="module")
async def diverted(cluster, tmp_path_factory):
    """Its completions go to `gateway.relay`, which accepts them and passes nothing on."""
    folder = tmp_path_factory.mktemp("gateway")
    async with (
        receiving() as relay,
        behind_temporal(cluster, folder, public_url=relay.url) as gateway,
    ):
        gateway.relay = relay
        yield gateway


async def each_ending(gateway, callers, *, before_reporting=None, after_start=None):
    """Check what each caller sees, and return the bytes that a poll gives."""

    async def check(options, action, expected):
        async def start(ctx):
            handle = await script.back(ctx)
            if action is not None:
                await getattr(script.workflow, action)()
            if before_reporting is not None:
                await before_reporting(script)
            return handle

        script = Script(gateway, "backed", start, **options)
        headers = {"Idempotency-Key": script.id}
        caller = await callers.start(
            gateway.in_temporal, script.operation, script.id, headers=headers
        )
        if after_start is not None:
            await after_start(script)
        if isinstance(expected, str):
            assert await caller.result() == expected
        else:
            assert type(await failure_of(caller)) is expected
        token = (await script.row()).token
        assert (script.dispatches, await letters_about(gateway, token)) == (1, [])
        return (await gateway.result(token)).body

    bodies = await asyncio.gather(*(check(*ending) for ending in ENDINGS.values()))
    return dict(zip(ENDINGS, bodies, strict=True))


async def completion_of(script):
    path = URL((await script.dispatched()).callback_url).path
    return (await script.gateway.relay.got(path))[0]


@both_routes
async def test_the_inbox_and_the_reconciler_report_each_ending_alike(gateway, reconciling, callers):
    by_inbox, by_asking = await asyncio.gather(
        each_ending(gateway, callers), each_ending(reconciling, callers)
    )
    assert by_inbox == by_asking


async def test_a_completion_may_come_before_the_start_returns(gateway, callers):
    await each_ending(gateway, callers, before_reporting=lambda s: s.row(lambda row: row.outcome))


async def test_a_completion_may_come_twice(diverted, callers):
    async def pass_on_twice(script):
        sent = await completion_of(script)
        headers = {k: v for k, v in sent.headers.items() if k.startswith(("Nexus", "Content-Type"))}
        for _ in range(2):
            assert (await diverted.post(sent.path, data=sent.body, headers=headers)).status == 200

    await each_ending(diverted, callers, after_start=pass_on_twice)


async def test_a_completion_may_never_come(diverted, callers):
    async def reconcile(script):
        await completion_of(script)
        await diverted.parts.engine.reconciler.ask(await script.row(lambda row: row.target_token))
        assert (await script.row()).outcome is not None

    await each_ending(diverted, callers, after_start=reconcile)


async def test_without_an_inbox_no_callback_is_attached_and_workflows_can_be_shared(reconciling):
    first = Script(reconciling, "backed")
    policy = WorkflowIDConflictPolicy.USE_EXISTING
    second = Script(reconciling, "backed", id=first.id, id_conflict_policy=policy)
    tokens = [await first.accepted(), await second.accepted()]
    assert not (await first.workflow.describe()).raw_description.callbacks
    await first.workflow.signal("order", "continue and succeed")
    assert [(await reconciling.result(token)).json for token in tokens] == ["done", "done"]


async def test_a_workflow_begun_with_a_signal_is_reconciled(reconciling):
    script = Script(reconciling, "backed", start_signal="order", start_signal_args=["succeed"])
    assert (await reconciling.result(await script.accepted())).json == "done"


async def test_a_later_run_under_the_same_id_is_not_taken_for_the_operations(diverted, cluster):
    script = Script(diverted, "backed", order="continue and succeed")
    token = await script.accepted()
    await script.workflow.result()
    stranger = await cluster.handlers.start_workflow(
        Obedient.run, "wait", id=script.id, task_queue="nobody"
    )
    await stranger.terminate()
    await diverted.parts.engine.reconciler.reconcile()
    assert (await diverted.result(token)).json == "done"


async def test_one_operation_that_cannot_be_looked_up_hides_no_others(diverted, monkeypatch):
    async def look_up(target, operation):
        if operation.request_id == broken.id:
            raise ValueError
        return await real(target, operation)

    broken, real = Script(diverted, "backed"), PythonTarget.look_up
    monkeypatch.setattr(PythonTarget, "look_up", look_up)
    monkeypatch.setattr("nexusgw.engine.reconciler._AT_ONCE", 1)
    await broken.accepted()
    script = Script(diverted, "backed", order="succeed")
    token = await script.accepted()
    await script.workflow.result()
    await diverted.parts.engine.reconciler.reconcile()
    assert (await diverted.result(token)).json == "done"


async def test_a_deleted_workflow_is_an_unknown_outcome(diverted, cluster):
    script = Script(diverted, "backed", task_queue="nobody")
    # Deleting a running workflow first terminates it, which the reconciler must not catch.
    reconciler = diverted.parts.engine.reconciler
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reconciler, "ask", lambda operation: asyncio.sleep(0, True))
        token = await script.accepted()
        await cluster.handlers.workflow_service.delete_workflow_execution(
            api.DeleteWorkflowExecutionRequest(
                namespace=cluster.handlers.namespace,
                workflow_execution=WorkflowExecution(workflow_id=script.id),
            ),
            retry=True,
        )

        async def gone():
            try:
                await script.workflow.fetch_history()
            except RPCError:
                return True

        await eventually(gone, 120)
    await reconciler.reconcile()
    assert (await diverted.result(token)).failure_type == "OutcomeUnknown"
    [letter] = await letters_about(diverted, token)
    assert (letter.category, letter.reason) == ("unknown_outcome", "its workflow no longer exists")
