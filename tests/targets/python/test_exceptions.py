"""A handler's exceptions map as on a worker, and give nothing away."""

import asyncio
import re

import pytest
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from temporalio.exceptions import ApplicationError, CancelledError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker._nexus import _exception_to_handler_error

from harness.callers import failure_of
from harness.scripted import Obedient, Script, behind_temporal, endpoint_with
from nexusgw.targets.python.exceptions import as_worker_would

SECRET = "hunter2"


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    async with behind_temporal(cluster, tmp_path_factory.mktemp("gateway")) as gateway:
        yield gateway


@pytest.mark.parametrize(
    "error",
    [
        ApplicationError("Again"),
        ApplicationError("Never", non_retryable=True),
        WorkflowAlreadyStartedError("id", "type"),
        CancelledError(),
        KeyError(),
        *(RPCError(status.name, status, b"") for status in RPCStatusCode),
    ],
    ids=repr,
)
def test_type_and_retry_match_the_workers_own_mapping(error):
    ours, theirs = as_worker_would(error), _exception_to_handler_error(error)
    assert (ours.type, ours.retryable) == (theirs.type, theirs.retryable)


async def test_a_clash_of_workflow_ids_is_final(gateway, callers):
    first = Script(gateway, "backed")
    await first.accepted()
    script = Script(gateway, "backed", id=first.id)
    failure = await failure_of(
        await callers.start(gateway.in_temporal, script.operation, script.id)
    )
    assert (failure.type, failure.retryable) == (HandlerErrorType.INTERNAL, False)
    assert "already started" in failure.message
    assert script.dispatches == 1


async def test_a_handler_may_choose_another_id_after_a_clash(gateway):
    async def start(ctx):
        try:
            return await ctx.start_workflow(Obedient.run, "fail", id=first.id)
        except WorkflowAlreadyStartedError:
            return await script.back(ctx)

    first, script = Script(gateway, "backed"), Script(gateway, "backed", start, order="succeed")
    await first.accepted()
    assert (await gateway.result(await script.accepted())).json == "done"


async def test_a_second_backing_workflow_and_an_unregistered_one_are_refused(gateway):
    async def two(ctx):
        await twice.back(ctx)
        return await twice.back(ctx)

    twice = Script(gateway, "backed", two)
    unknown = Script(gateway, "backed", lambda ctx: ctx.start_workflow("Typo", id="typo"))
    for script, words in (twice, "one workflow only"), (unknown, "Typo is not registered"):
        reply = await script.start()
        assert (words in reply.message, reply.headers["Nexus-Request-Retryable"]) == (True, "false")


def while_handling(error):
    """Python attaches the first exception to the second, though the author did not ask."""

    def act(ctx):
        try:
            raise ValueError(SECRET)
        except ValueError:
            raise error  # noqa: B904

    return act


class Unwritable:
    def __repr__(self):
        return SECRET


CARELESS = {
    "exception": ValueError(SECRET),
    "group": ExceptionGroup(SECRET, [ValueError(SECRET)]),
    "exit": SystemExit(SECRET),
    "cancellation": asyncio.CancelledError(SECRET),
    "result": Unwritable(),
    "handler error": while_handling(HandlerError("Bad", type=HandlerErrorType.BAD_REQUEST)),
    "operation error": while_handling(OperationError("No", state=OperationErrorState.FAILED)),
    "application error": while_handling(ApplicationError("No", non_retryable=True)),
    "details": ApplicationError("No", Unwritable(), non_retryable=True),
}


@pytest.mark.parametrize("name", CARELESS)
async def test_no_reader_sees_a_stack_trace_or_an_unexpected_text(gateway, receiver, name):
    direct = Script(gateway, "sync", CARELESS[name])
    on = await endpoint_with(gateway, idempotency="at_most_once")
    later = Script(gateway, "sync", CARELESS[name], held=True, on=on)
    token = await later.accepted(f"{receiver.url}/hook")
    later.release()
    readers = [await direct.start(), await gateway.result(token), await later.start()]
    assert all(reply.status >= 400 for reply in readers)
    readers += [*await receiver.got("/hook"), await gateway.get(f"/operations/{token}")]
    for reader in readers:
        assert not re.search(rf"{SECRET}|stackTrace|\.py", reader.body.decode())


async def test_the_log_has_the_exception_under_the_id_in_the_reply(gateway, caplog):
    reply = await Script(gateway, "sync", ValueError(SECRET)).start()
    reference = re.search(r"\((.+)\)", reply.message)[1].split()[-1]
    [record] = [record for record in caplog.records if reference in record.getMessage()]
    assert record.exc_info[1].args == (SECRET,)


async def test_a_workflows_stack_trace_stays_in_temporal(gateway, receiver):
    script = Script(gateway, "backed", order="fail")
    await script.accepted(f"{receiver.url}/hook")
    [callback] = await receiver.got("/hook")
    assert "stackTrace" in (await script.workflow.fetch_history()).to_json()
    assert (b"Declined" in callback.body, b"stackTrace" in callback.body) == (True, False)
