"""All that can be done with operations. Every way in calls this, and none of it knows HTTP."""

import uuid

from msgspec import Struct
from msgspec.structs import replace
from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller
from nexusgw.base.loops import Loop
from nexusgw.base.policy import Policies
from nexusgw.base.settings import Settings
from nexusgw.engine import changes, rendering
from nexusgw.engine.admission import Admission
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.callbacks import Callbacks
from nexusgw.engine.endings import Endings
from nexusgw.engine.hold import Hold
from nexusgw.engine.intake import Intake
from nexusgw.engine.lines import Lines
from nexusgw.engine.max_queued import MaxQueued
from nexusgw.engine.memory import Memory
from nexusgw.engine.outbox import MessageHandlers, Outbox
from nexusgw.engine.presence import Presence
from nexusgw.engine.reconciler import Reconciler
from nexusgw.engine.rendering import Rendered, Undeliverable
from nexusgw.engine.routes import Routes
from nexusgw.engine.sweeper import Sweeper
from nexusgw.engine.waits import Waits
from nexusgw.ledger import cancels, rules
from nexusgw.ledger.creation import Submission
from nexusgw.ledger.erasure import refuse_if_erased
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Input, Operation, Outcome
from nexusgw.outbound.client import OutboundClient
from nexusgw.outbound.signing import Signer
from nexusgw.payloads.codec import Codec
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.failures import Refusal, payloads_in
from nexusgw.protocol.start import StartRequest
from nexusgw.registry.endpoints import Endpoint
from nexusgw.targets.target import Target
from nexusgw.targets.targets import Targets
from nexusgw.telemetry import tracing
from nexusgw.temporal.completions import Completions
from nexusgw.temporal.connection import Temporal

_SWEEP_SECONDS = 0.25  # With the deadline's grace, an operation fails within a second.
_PURGE_SECONDS = 5
_FLUSH_SECONDS = 2
_ENDINGS_SECONDS = 0.5


class StartResponse(Struct, frozen=True):
    operation: Operation
    outcome: Rendered | None
    """None if the caller is given the token, and the outcome later."""
    replayed: bool = False


class Engine:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        targets: Targets,
        outbound: OutboundClient,
        temporal: Temporal,
        policies: Policies,
        message_handlers: MessageHandlers,
    ) -> None:
        """`policies` are those of the built-in endpoint."""
        self._settings = settings
        self._ledger = ledger
        self._targets = targets
        self._outbound = outbound
        self.routes = routes = Routes(targets, policies)
        self.waits = Waits(ledger, routes)
        self.memory = Memory(settings.limits.memory)
        secrets = (settings.outbound.signing_secret, settings.outbound.previous_signing_secret)
        signer, self._completions = Signer([s for s in secrets if s]), Completions(temporal)
        callbacks = Callbacks(ledger, targets, outbound, signer, self._completions, self.memory)
        self._inbox = f"{settings.url}/completions/"
        self.attempts = Attempts(ledger, self.memory, self._inbox_url, settings.limits.in_flight)
        self.outbox = Outbox(ledger, callbacks, message_handlers)
        self.reconciler = Reconciler(ledger, targets, settings)
        self.endings = Endings(ledger, targets, self.reconciler, settings)
        self.lines = Lines(ledger, routes, targets, self.attempts, self.outbox.wake)
        self.sweeper = Sweeper(ledger, targets, self.attempts, self.lines, self.reconciler)
        admission = Admission(settings.limits, self.attempts.places, self.memory)
        self._intake = Intake(
            ledger, self.attempts, admission, MaxQueued(ledger, routes), self.memory
        )
        ledger.listeners.append(changes.report)

    # Starting.

    async def start(
        self,
        endpoint: Endpoint,
        service: str,
        name: str,
        caller: Caller,
        request: StartRequest,
        presence: Presence | None = None,
    ) -> StartResponse:
        """Raises a `Refusal` if the handler gave a handler error, now or on an earlier call.

        Call it in a task that ends with the request: its memory is counted until then.
        """
        reader = request.reader
        if request.callback is not None and not reader.temporal:
            self._outbound.check(request.callback.url, "callback URL")
        route, terms, limits, _ = self.routes.open_to(
            caller, endpoint, service, name, request.called_as
        )
        target = self._targets.of(endpoint)
        request_id = request.request_id or str(uuid.uuid4())
        may_exist = request.request_id is not None and terms.idempotency != "off"
        tracing.serving(route, request_id)
        hold = Hold(
            self._ledger,
            self.attempts,
            self.lines,
            self.memory,
            target,
            request,
            presence or Presence(),
        )
        self.memory.hold_bytes(caller, len(hold.input.payload))
        form, trace = None if reader.temporal else reader.form, tracing.headers() or None
        submission = Submission(
            route,
            terms,
            caller,
            request_id,
            hold.input,
            form,
            trace,
            None,
            limits,
            request.delay,
            request.other_request_id,
        )
        if request.subject is not None:
            digest = await self._ledger.subjects.digest(request.subject)
            submission = replace(submission, subjects=(digest,))
        claim = await self._intake.claim(submission, request.payload, target, may_exist=may_exist)
        try:
            operation = await hold.until_answerable(claim)
        except Refusal as refusal:
            await rendering.readable_failure(refusal.failure, target.codec(route), reader)
            raise
        if hold.accepted:
            return StartResponse(operation, None)
        if hold.replayed:
            self._ledger.replays.note(operation.id)
        try:
            outcome = await self._render(
                target, operation, reader, replayed=hold.replayed, is_first=not hold.replayed
            )
        except Undeliverable as error:
            reason = str(error)
            await self._ledger.change(operation, lambda o, t: rules.undeliverable(o, t, reason))
            outcome = rendering.render_undeliverable(operation, reader, reason)
        return StartResponse(operation, outcome, hold.replayed)

    async def submit(
        self,
        endpoint: Endpoint,
        service: str,
        name: str,
        caller: Caller,
        request_id: str,
        input: Input,
        rerun_of: Operation | None = None,
        data_of: int | None = None,
    ) -> Operation:
        """Start an operation with nobody waiting. Under any policy, a request ID starts one.

        It has the subjects of the operation that it reruns, or whose ID is `data_of`.
        """
        source = rerun_of.id if rerun_of else data_of
        subjects = tuple(await self._ledger.subjects.of(source)) if source else ()
        route, terms, limits, _ = self.routes.open_to(caller, endpoint, service, name)
        submission = Submission(
            route,
            terms,
            caller,
            request_id,
            input,
            rerun_of=rerun_of,
            limits=limits,
            subjects=subjects,
        )
        operation = await self._intake.accept(submission, self._targets.of(endpoint))
        self.sweeper.wake.set()
        return operation

    async def receive(
        self,
        endpoint: Endpoint,
        service: str,
        name: str,
        caller: Caller,
        event_id: str,
        event: Payload,
        headers: dict[str, str],
    ) -> bool:
        """Commit a webhook's event, whose outcome the gateway then owes. False for a repeat."""
        route, terms, limits, _ = self.routes.open_to(caller, endpoint, service, name)
        target = self._targets.of(endpoint)
        tracing.serving(route, event_id)
        input = Input((await target.codec(route).encode(event)).SerializeToString(), headers, ())
        trace = tracing.headers() or None
        submission = Submission(route, terms, caller, event_id, input, trace=trace, limits=limits)
        return await self._intake.receive(submission, event, target)

    def codec(self, endpoint: Endpoint, service: str, name: str) -> Codec:
        """What an input for `submit` must have been through."""
        route = self.routes.to(endpoint, service, name).route
        return self._targets.of(endpoint).codec(route)

    # Reading the outcome.

    async def wait(
        self, operation: Operation, seconds: float, presence: Presence | None = None
    ) -> Operation:
        """Wait for the outcome. A gateway that is shutting down holds nobody."""
        if operation.outcome is not None or seconds <= 0:
            return operation
        self.memory.hold_waiter(operation.caller)
        wait = self._ledger.wait(
            operation, seconds, lambda op: op.outcome or self.attempts.stopping
        )
        return await (presence or Presence()).unless_gone(wait) or operation

    async def outcome(self, operation: Operation, form: str | None = None) -> Rendered:
        """For a reader other than Temporal. Raises a `Refusal` if the start was refused."""
        return await self._render(
            await self._targets.behind(operation), operation, Reader(form=form)
        )

    # Changing an operation.

    async def cancel(self, operation: Operation, headers: dict[str, str]) -> Operation:
        return await self._ledger.change(
            operation, lambda op, now: cancels.request_cancel(op, now, headers)
        )

    async def cancel_foreign(
        self,
        endpoint: Endpoint,
        service: str,
        name: str,
        caller: Caller,
        token: str,
        headers: dict[str, str],
    ) -> None:
        """Pass on a cancel for work that another server started. Nothing is stored for it."""
        route = self.routes.open_to(caller, endpoint, service, name).route
        await self._targets.of(endpoint).cancel_foreign(route, caller, token, headers)

    async def complete(self, operation: Operation, outcome: Outcome) -> None:
        """Asynchronous work has ended. The outcome has been through the app's codec."""
        await self._ledger.change(operation, lambda op, now: rules.complete(op, now, outcome))

    async def encoded(self, operation: Operation, outcome: Outcome) -> Outcome:
        """An outcome that the gateway made, as the app's codec would have it stored."""
        codec = (await self._targets.behind(operation)).codec(operation.route)
        if outcome.state == "succeeded":
            return Outcome.success(await codec.encode(outcome.payload))
        failure = outcome.failure
        for payload in payloads_in(failure):
            payload.CopyFrom(await codec.encode(payload))
        return Outcome.of_failure(failure, outcome.state)

    # The life of the process.

    def loops(self) -> list[Loop]:
        return [
            Loop(self.attempts.renew_leases, self._settings.lease / 15, vital=True),
            Loop(self.sweeper.sweep, _SWEEP_SECONDS, self.sweeper.wake, vital=True),
            Loop(self.lines.give_turns, self.lines.pause, self.lines.wake, vital=True),
            Loop(self.sweeper.purge, _PURGE_SECONDS),
            Loop(self._ledger.replays.flush, _FLUSH_SECONDS),
            Loop(self._ledger.history.flush, _FLUSH_SECONDS),
            Loop(self.outbox.send_due, _SWEEP_SECONDS, self.outbox.wake, vital=True),
            Loop(self.reconciler.reconcile_if_due, self.reconciler.pause),
            Loop(self.endings.list_ended, _ENDINGS_SECONDS),
        ]

    async def stop(self, grace: float) -> None:
        await self.attempts.stop(grace)
        await self.outbox.tasks.wait(min(grace, 2))

    async def close(self) -> None:
        await self.outbox.tasks.cancel()
        await self.sweeper.tasks.cancel()
        await self.endings.tasks.cancel()
        await self._completions.polls.cancel()

    def _inbox_url(self, operation: Operation) -> str | None:
        has_inbox = self._settings.has_inbox(polled=operation.caller.polled)
        return self._inbox + operation.inbox if has_inbox else None

    async def _render(
        self,
        target: Target,
        operation: Operation,
        reader: Reader,
        *,
        replayed: bool = False,
        is_first: bool = False,
    ) -> Rendered:
        assert operation.outcome is not None
        refuse_if_erased(operation)
        # The first reply is never refused: with no request ID, a retry would do the work again.
        self.memory.hold_bytes(
            operation.caller, len(operation.outcome.body), refusable=not is_first
        )
        if operation.refused:
            codec = target.codec(operation.route)
            failure = await rendering.readable_failure(operation.outcome.failure, codec, reader)
            raise Refusal(failure, replayed=replayed)
        return await rendering.render(target, operation, reader)
