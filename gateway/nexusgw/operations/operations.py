"""All that can be done with operations. The routes, the console and the services call this."""

from collections.abc import Coroutine
from typing import Any

from nexusgw._caller import Caller
from nexusgw._tasks import repeat
from nexusgw.ledger import outcomes, rules
from nexusgw.ledger.policy import Policies, policy_for
from nexusgw.ledger.records import Input, Operation, Outcome, Route, Terms
from nexusgw.operations import telling
from nexusgw.operations.admission import Admission
from nexusgw.operations.attempt import Surroundings
from nexusgw.operations.attempts import Attempts
from nexusgw.operations.callbacks import Callbacks
from nexusgw.operations.cancels import Cancels
from nexusgw.operations.ledger import Ledger
from nexusgw.operations.outbox import Errands, Outbox
from nexusgw.operations.reconciler import Reconciler
from nexusgw.operations.start import Reply, Start, Starts
from nexusgw.operations.submit import submit
from nexusgw.operations.sweeper import Sweeper
from nexusgw.outbound.client import OutboundClient
from nexusgw.outbound.signing import Signer
from nexusgw.payloads.codec import Codec
from nexusgw.protocol.callbacks import Reader
from nexusgw.protocol.errors import conflict, not_found
from nexusgw.protocol.failures import Refusal, payloads_in
from nexusgw.protocol.start import StartRequest
from nexusgw.registry.endpoints import Endpoint
from nexusgw.settings import Settings
from nexusgw.store.outbox import insertion
from nexusgw.store.store import Store
from nexusgw.targets.targets import Targets

_SWEEP_SECONDS = 0.25  # With the deadline's grace, an operation fails within a second.
_PURGE_SECONDS = 5
_REPLAYS_SECONDS = 2
_ROUTES = 4096


class Operations:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        targets: Targets,
        outbound: OutboundClient,
        policies: Policies,
        errands: Errands,
    ) -> None:
        """`policies` are those of the built-in endpoint."""
        self._policies = policies
        self._routes: dict[tuple[str, int, str, str], tuple[Route, Terms]] = {}
        self._settings = settings
        self._targets = targets
        self._outbound = outbound
        self._inbox = f"{settings.url}/completions/" if settings.inbox else None
        secrets = (settings.outbound.signing_secret, settings.outbound.previous_signing_secret)
        ledger = self.ledger = Ledger(store, settings.lease)
        self.attempts = Attempts(Surroundings(ledger, self._inbox_url))
        callbacks = Callbacks(ledger, targets, outbound, Signer([s for s in secrets if s]))
        self.outbox = Outbox(ledger, callbacks, errands)
        self.reconciler = Reconciler(ledger, targets, settings.reconcile_interval)
        self.sweeper = Sweeper(
            ledger, targets, self.attempts, Cancels(ledger), settings.limits.in_flight
        )
        self._starts = Starts(ledger, self.attempts, Admission(settings.limits, self.attempts))

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        return [
            repeat(self.attempts.renew_leases, self._settings.lease / 15),
            repeat(self.sweeper.sweep, _SWEEP_SECONDS, self.sweeper.wake),
            repeat(self.sweeper.purge, _PURGE_SECONDS),
            repeat(self.ledger.store.replays.flush, _REPLAYS_SECONDS),
            repeat(self.outbox.send_due, _SWEEP_SECONDS, self.outbox.wake),
            repeat(self.reconciler.reconcile, self.reconciler.pause),
        ]

    async def start(
        self, endpoint: Endpoint, service: str, name: str, caller: Caller, request: StartRequest
    ) -> Reply:
        """Raises a `Refusal` if the handler gave a handler error, now or on an earlier call."""
        if request.callback is not None and not request.reader.temporal:
            self._outbound.check(request.callback.url, "callback URL")
        (route, terms), target = self._route(endpoint, service, name), self._targets.of(endpoint)
        try:
            reply = await Start(self._starts, target, route, caller, request).run(terms)
        except Refusal as refusal:
            await telling.readable_failure(refusal.failure, target.codec(route), request.reader)
            raise
        if reply.replayed:
            self.ledger.store.replays.note(reply.operation.id)
        if reply.inline and reply.operation.refused:
            raise await self.refusal(reply.operation, request.reader, replayed=reply.replayed)
        return reply

    async def submit(
        self,
        endpoint: Endpoint,
        service: str,
        name: str,
        caller: Caller,
        request_id: str,
        input: Input,
        rerun_of: Operation | None = None,
    ) -> Operation:
        """Start an operation with nobody waiting. Under any policy, a request ID starts one."""
        (route, terms), target = self._route(endpoint, service, name), self._targets.of(endpoint)
        operation = await submit(
            self.ledger, target, route, terms, caller, request_id, input, rerun_of
        )
        self.sweeper.wake.set()
        return operation

    def codec(self, endpoint: Endpoint, service: str, name: str) -> Codec:
        route, _ = self._route(endpoint, service, name)
        return self._targets.of(endpoint).codec(route)

    async def encoded(self, operation: Operation, outcome: Outcome) -> Outcome:
        """An outcome that the gateway made, as the app's codec would have it stored."""
        codec = (await self._targets.behind(operation)).codec(operation.route)
        if outcome.state == "succeeded":
            return Outcome.success(await codec.encode(outcome.payload))
        failure = outcome.failure
        for payload in payloads_in(failure):
            payload.CopyFrom(await codec.encode(payload))
        return Outcome.of_failure(failure, outcome.state)

    async def refusal(
        self, operation: Operation, reader: Reader, *, replayed: bool = False
    ) -> Refusal:
        """The stored handler error of an operation that was refused."""
        assert operation.outcome is not None
        codec = (await self._targets.behind(operation)).codec(operation.route)
        failure = await telling.readable_failure(operation.outcome.failure, codec, reader)
        return Refusal(failure, replayed=replayed)

    async def tell(self, operation: Operation, reader: Reader) -> telling.Telling:
        target = await self._targets.behind(operation)
        return await telling.tell(self.ledger, target, operation, reader)

    async def wait(self, operation: Operation, seconds: float) -> Operation:
        """Wait for the outcome. A gateway that is shutting down holds nobody."""
        if operation.outcome is not None or seconds <= 0:
            return operation
        return await self.ledger.wait(
            operation, seconds, lambda op: op.outcome or self.attempts.stopping
        )

    async def cancel(self, operation: Operation, headers: dict[str, str]) -> Operation:
        return await self.ledger.change(
            operation, lambda op, now: rules.request_cancel(op, now, headers)
        )

    async def send_again(self, operation: Operation, position: int) -> None:
        """Send a finished callback once more. If it is a dead letter, this merges the letter."""
        store = self.ledger.store
        sent = [d for d in await store.outbox.of(operation.id) if d.position == position]
        if not sent or sent[-1].state == "pending":
            raise conflict("This callback is still to be sent. Wait for its next try.")
        letters = await store.dead_letters.about(operation.id)
        letter = next((dead for dead in letters if dead.record.callback == sent[-1].callback), None)
        failures = letter.record.failures if letter else 0
        again = outcomes.redelivery(operation, self.ledger.now(), position, failures)
        if letter is None:
            await store.outbox.add(again)
        else:
            await store.dead_letters.delete(letter, [insertion(again)])
        self.outbox.wake.set()

    async def at_inbox(self, secret: str) -> Operation:
        operation = await self.ledger.by_inbox(secret)
        if operation is None:
            raise not_found("No operation has this completion URL.")
        return operation

    async def complete(self, operation: Operation, outcome: Outcome) -> None:
        await self.ledger.change(operation, lambda op, now: rules.complete(op, now, outcome))

    async def stop(self, grace: float) -> None:
        await self.attempts.stop(grace)
        await self.outbox.tasks.wait(min(grace, 2))

    async def close(self) -> None:
        await self.outbox.tasks.cancel()
        await self.sweeper.tasks.cancel()

    def _route(self, endpoint: Endpoint, service: str, name: str) -> tuple[Route, Terms]:
        key = (endpoint.id, endpoint.version, service, name)
        if (known := self._routes.get(key)) is None:
            if len(self._routes) >= _ROUTES:  # Callers can invent names.
                self._routes.clear()
            policies = self._policies if endpoint.built_in else endpoint.policies
            terms = Terms.of(policy_for(policies, service, name))
            known = self._routes[key] = Route(endpoint.id, endpoint.name, service, name), terms
        return known

    def _inbox_url(self, operation: Operation) -> str | None:
        return self._inbox and self._inbox + operation.inbox
