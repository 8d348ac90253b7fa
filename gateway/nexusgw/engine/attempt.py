"""One attempt at an operation: from holding its claim to committing what came of it."""

import asyncio
import math
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.base.log import log_fault
from nexusgw.base.tasks import Outage, Tasks
from nexusgw.engine.memory import Memory
from nexusgw.engine.results import LargeResults
from nexusgw.ledger import outcomes, phases, rules
from nexusgw.ledger.ledger import Ledger, Rule
from nexusgw.ledger.records import Input, Operation, Outcome, Started, Workflow
from nexusgw.protocol.errors import NotReached, OutcomeUnknown, internal, unavailable
from nexusgw.protocol.failures import handler_failure
from nexusgw.store.database import LARGE_BYTES
from nexusgw.targets.dispatch import Dispatch
from nexusgw.targets.target import Call, Cancellation, Finished, Retry, StartResult, Target
from nexusgw.telemetry import tracing

_GRACE_SECONDS = 1  # For a handler to answer `task_cancellation` before its task is cancelled.
_COMMIT_RETRY_SECONDS = 0.25


class Prepared(Struct, frozen=True):
    """An input that has been validated."""

    input: Input
    value: Any


class Attempt:
    def __init__(
        self,
        ledger: Ledger,
        tasks: Tasks,
        memory: Memory,
        results: LargeResults,
        operation: Operation,
        target: Target,
        prepared: Prepared | None,
        inbox_url: str | None,
    ) -> None:
        assert operation.lease is not None
        self.operation = operation
        """The latest revision that this process has seen."""
        self.owner = operation.lease.owner
        self.settled = asyncio.Event()
        """Set when the attempt has reported, or could not and its caller should be told so."""
        self._outage: Outage | None = None
        self._ledger = ledger
        self._tasks = tasks
        self._memory = memory
        self._results = results
        self._inbox_url = inbox_url
        self._target = target
        self._prepared = prepared
        self._cancellation = Cancellation()
        self._dispatch: Dispatch | None = None
        """Set while the target has the call."""
        self._dispatched = False
        self._deserted = False
        """Its caller has disconnected with no answer, and so has no token either."""

    async def run(self) -> None:
        try:
            rule = await self._decide()
        except Outage as outage:
            self._settle(outage)
            rule = self._release(unavailable(f"{outage}. Try again."))
        except HandlerError as error:
            rule = self._release(error)
        except OutcomeUnknown as reason:
            rule = self._give_up(str(reason))
        except Exception as error:  # Unreported, it would hold this attempt's caller for ever.
            fault = internal(f"Internal error ({log_fault('An attempt failed', error)}).")
            rule = self._release_in_doubt(fault) if self._dispatched else self._release(fault)
        await self._report(rule)

    async def wait(self, seconds: float) -> Operation:
        """The operation once the attempt has reported, or when the time is up."""
        try:
            if seconds == math.inf:
                await self.settled.wait()
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self.settled.wait()
        except asyncio.CancelledError:
            self._deserted = True
            raise
        if self._outage is not None:
            raise self._outage
        return self.operation

    def observe(self, operation: Operation) -> None:
        if operation.revision > self.operation.revision:
            self.operation = operation
        if self._dispatch is None:
            return
        if reason := phases.why_not_begin(self.operation, self.owner):
            self._dispatch.withdraw(reason)
        if self.operation.cancel is not None:
            self._cancellation.cancel("the operation was canceled")
        elif not self.operation.held_by(self.owner):
            self._cancellation.cancel("the claim was lost")

    async def renew(self) -> None:
        owner, lease_ms = self.owner, self._ledger.lease_ms
        self.observe(
            await self._ledger.change(
                self.operation, lambda op, now: rules.renew(op, now, owner, lease_ms)
            )
        )

    async def _time_out(self, handling: asyncio.Task[Any]) -> None:
        dispatch, reason = self._dispatch, "handler_timeout passed"
        if dispatch is None or dispatch.returned or dispatch.withdraw(reason):
            return
        self._cancellation.cancel(reason)
        await asyncio.wait([handling], timeout=_GRACE_SECONDS)
        if self._dispatch is None or dispatch.returned:
            return
        handling.cancel()
        error = HandlerError(
            "The handler did not answer within its handler_timeout.",
            type=HandlerErrorType.UPSTREAM_TIMEOUT,
        )
        await self._report(await self._rule_for(Retry.of(error, certain=False)))

    async def hand_back(self) -> None:
        self._settle(Outage("This gateway is shutting down"))
        owner = self.owner
        await self._ledger.change(
            self.operation,
            lambda op, now: (
                rules.hand_back(op, now, owner)
                if self._dispatched
                else rules.step_back(op, now, owner)
            ),
        )

    async def _decide(self) -> Rule:
        operation = self.operation
        if operation.workflow and (found := await self._recover()):
            return self._counted(await self._rule_for(found))
        if reason := phases.why_unknown(operation):
            raise OutcomeUnknown(reason)
        if phases.is_canceled_unstarted(operation):
            return self._stop_unstarted(outcomes.canceled("Operation canceled."))
        prepared = self._prepared or await self._stored_input()
        if prepared is None:  # Its caller was never promised anything, and holds the only input.
            return partial(rules.step_back, owner=self.owner)
        if await self._results.pace(operation) and self._is_unwanted():
            # Or a flood would go on long after it has ended.
            return partial(rules.step_back, owner=self.owner)
        if (lease := self.operation.lease) and lease.until <= self._ledger.now():
            await self.renew()  # After a pause, another replica may have the claim.
        with tracing.working_on(operation, "attempt", prepared.input.headers):
            answer = await self._handle(prepared)
            if tracing.tracer is not None:
                _note(answer)
        answer = _without(operation.inbox, answer)
        if isinstance(answer, Retry) and (seconds := answer.after):
            release = await self._rule_for(answer)
            return lambda op, now: rules.put_off_retry(release(op, now), now, seconds)
        if not isinstance(answer, Finished):
            return await self._rule_for(answer)
        if (size := len(answer.outcome.body)) <= LARGE_BYTES:
            self._memory.hold_bytes(operation.caller, size, refusable=False)
            return await self._rule_for(answer)
        state, links = answer.outcome.state, answer.links
        storing = self._results.storing(operation, answer.outcome.body)
        del answer  # The result may wait on disk, and so must not be kept here.
        async with storing as body:
            await self._commit(await self._rule_for(Finished(Outcome(state, body), links)))
        return lambda op, now: None

    def _is_unwanted(self) -> bool:
        """One that has a turn in a line goes ahead, since others may be waiting behind it."""
        return self._deserted and self.operation.accepted_at is None and self.operation.turn is None

    async def _handle(self, prepared: Prepared) -> StartResult:
        call = Call(
            operation=self.operation,
            began_at=self._ledger.now(),
            value=prepared.value,
            headers=prepared.input.headers | tracing.headers(),
            links=prepared.input.links,
            inbox_url=self._inbox_url,
            cancellation=self._cancellation,
            intend=self._intend,
            dispatch=Dispatch(self._catch_up),
        )
        loop, seconds = self._tasks.loop, self.operation.terms.handler_timeout / 1000
        handling, self._dispatch = asyncio.current_task(loop), call.dispatch
        assert handling is not None
        self.observe(self.operation)
        timer = loop.call_later(seconds, lambda: self._tasks.spawn(self._time_out(handling)))
        try:
            call.dispatch.check()
            self._dispatched = True
            return await self._target.start(call)
        except (NotReached, OutcomeUnknown):
            raise
        except Exception as error:
            reference = log_fault("A target failed", error)
            return Retry.of(internal(f"Internal error ({reference})."), certain=False)
        finally:
            self._dispatch = None
            timer.cancel()

    async def _catch_up(self) -> None:
        with suppress(Outage):
            self.observe(await self._ledger.reload(self.operation))

    async def _stored_input(self) -> Prepared | None:
        route = self.operation.route
        input = await self._ledger.operations.input_of(self.operation.id)
        if input is None:
            return None
        try:
            async with asyncio.timeout(self.operation.terms.handler_timeout / 1000):
                decoded = await self._target.codec(route).decode(Payload.FromString(input.payload))
        except TimeoutError:
            raise unavailable("The payload codec did not answer. Try again.") from None
        self._memory.hold_value(self.operation.caller, decoded)
        return Prepared(input, await self._target.prepare(route, decoded, self.operation.caller))

    async def _recover(self) -> Started | None:
        return await self._target.recover(self.operation, self._ledger.now())

    async def _rule_for(self, answer: StartResult) -> Rule:
        owner = self.owner
        match answer:
            case Finished(outcome, links):
                finish = rules.finish_remote if self._target.remote else rules.finish
                return lambda op, now: finish(op, now, owner, outcome, links)
            case Started():
                return lambda op, now: rules.start(op, now, owner, answer)
            case Retry(failure, certain) if certain or not self.operation.at_most_once:
                error = failure.SerializeToString()
                if certain:
                    return lambda op, now: rules.release(op, now, owner, error, dispatched=True)
                release = rules.release_unanswered if self._target.remote else rules.release_broken
                return lambda op, now: release(op, now, owner, error)
        # It must not run again, but it may have started a workflow that knows the outcome.
        try:
            if found := await self._recover():
                return await self._rule_for(found)
        except HandlerError as error:
            return self._release_in_doubt(error)
        except OutcomeUnknown as reason:
            return self._give_up(str(reason))
        return self._give_up(f"its one attempt failed ({answer.failure.message.rstrip('.')})")

    def _release(self, error: HandlerError) -> Rule:
        """The handler was not reached."""
        failure = handler_failure(error)
        if not error.retryable and not self.operation.in_doubt:
            return self._stop_unstarted(Outcome.of_failure(failure))
        if not error.retryable:
            return self._give_up("its handler was interrupted, and its input is no longer valid")
        stored = failure.SerializeToString()
        return lambda op, now: rules.release(op, now, self.owner, stored, dispatched=False)

    def _release_in_doubt(self, error: HandlerError) -> Rule:
        stored = handler_failure(error).SerializeToString()
        return lambda op, now: rules.release_in_doubt(op, now, self.owner, stored)

    def _stop_unstarted(self, outcome: Outcome) -> Rule:
        return lambda op, now: rules.stop_unstarted(op, now, self.owner, outcome)

    def _give_up(self, reason: str) -> Rule:
        return self._counted(lambda op, now: rules.give_up(op, now, self.owner, reason))

    def _counted(self, rule: Rule) -> Rule:
        """An attempt that only accounts for an earlier one is no run of the handler."""
        if self._dispatched:
            return rule
        return lambda op, now: rule(rules.unreached(op, self.owner), now)

    async def _intend(self, workflow: Workflow | None) -> None:
        await self._commit(lambda op, now: rules.intend(op, now, self.owner, workflow))
        if not rules.may_start_work(self.operation, self.owner):
            raise NotReached(unavailable("The operation is no longer this attempt's to start."))

    async def _report(self, rule: Rule) -> None:
        try:
            await self._commit(rule)
        finally:
            self._settle(None)

    async def _commit(self, rule: Rule) -> None:
        """Keep trying: this process may be the only one that knows what the handler did."""
        while True:
            try:
                return self.observe(await self._ledger.change(self.operation, rule))
            except Outage as outage:
                self._settle(outage)
                await asyncio.sleep(_COMMIT_RETRY_SECONDS)

    def _settle(self, outage: Outage | None) -> None:
        self._outage = outage
        self.settled.set()


def _note(answer: StartResult) -> None:
    if isinstance(answer, Finished):
        tracing.ended(answer.outcome.state, failed=answer.outcome.state == "failed")
    else:
        retry = isinstance(answer, Retry)
        tracing.ended("retry" if retry else "started", failed=retry)


def _without(secret: str, answer: StartResult) -> StartResult:
    """A server that refuses a callback URL quotes it. Equal lengths keep the protobuf valid."""
    if isinstance(answer, Finished) and answer.outcome.state == "succeeded":
        return answer
    shown, hidden = secret.encode(), b"*" * len(secret)
    match answer:
        case Retry(failure, certain, after):
            masked = failure.SerializeToString().replace(shown, hidden)
            return Retry(Failure.FromString(masked), certain, after)
        case Finished(outcome, links):
            return Finished(Outcome(outcome.state, outcome.body.replace(shown, hidden)), links)
    return answer
