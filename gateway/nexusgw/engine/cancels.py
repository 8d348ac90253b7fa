"""Passing a recorded cancel on to the target, until it is accepted."""

import asyncio
from functools import partial

from nexusrpc import HandlerError

from nexusgw.base.log import log
from nexusgw.ledger import cancels, rules
from nexusgw.ledger.backoff import RETRY_PERIOD_MS
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.protocol.errors import OutcomeUnknown
from nexusgw.targets.target import Target

_TIMEOUT_SECONDS = 30


class Cancels:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def deliver(self, operation: Operation, target: Target) -> None:
        """One try. The next is already scheduled, so returning early is how to ask for it."""
        assert operation.cancel is not None
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await self._deliver(operation, target)
        except (HandlerError, OutcomeUnknown, TimeoutError) as error:
            retryable = isinstance(error, HandlerError) and error.retryable
            passing = retryable or isinstance(error, TimeoutError)
            why = str(error) or "The target did not answer."
            if passing and self._ledger.now() - operation.cancel.requested_at < RETRY_PERIOD_MS:
                log.warning("A cancel did not reach its target, and will be sent again: %r", error)
                await self._ledger.change(operation, partial(cancels.fail_cancel, error=why))
            else:
                await self._ledger.change(operation, partial(cancels.settle_cancel, refusal=why))

    async def _deliver(self, operation: Operation, target: Target) -> None:
        if operation.target_token is None and operation.workflow is not None:
            # The deadline closed it before its attempt had reported a workflow.
            if operation.lease is not None and operation.lease.until > self._ledger.now():
                return
            if started := await target.recover(operation, self._ledger.now()):
                operation = await self._ledger.change(
                    operation, lambda op, now: rules.adopt(op, now, started)
                )
        if operation.target_token is not None:
            workflow = operation.workflow
            if workflow and target.owns_workflows and not await self._is_ours(operation, target):
                await self._ledger.change(operation, cancels.detach)
                return
            await target.cancel(operation)
        # Work that was reported meanwhile still needs the cancel.
        token = operation.target_token
        await self._ledger.change(
            operation,
            lambda op, now: cancels.settle_cancel(op, now) if op.target_token == token else None,
        )

    async def _is_ours(self, operation: Operation, target: Target) -> bool:
        """Whether the gateway started the workflow, and nobody else still wants its outcome."""
        workflow = operation.workflow
        assert workflow is not None
        for other in await self._ledger.operations.open_on_workflow(workflow.id):
            theirs = other.workflow
            if (
                other.id != operation.id
                and other.cancel is None
                and theirs is not None
                and not theirs.messaged
                and (theirs.namespace, theirs.id) == (workflow.namespace, workflow.id)
                and theirs.first_run_id in (None, workflow.first_run_id)
            ):
                return False
        return await target.started_by_gateway(workflow)
