"""The running gateway, as a built-in service sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from temporalio.api.common.v1 import Payload

from nexusgw.app.app import App
from nexusgw.app.caller import Caller
from nexusgw.base.reports import Report
from nexusgw.base.settings import Section, Settings
from nexusgw.engine.engine import Engine
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import DeadLetter, Input, Message, Operation, Outcome, Route
from nexusgw.ledger.tables import dead_letters, notices, outbox, rates
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.outbound.client import OutboundClient
from nexusgw.protocol.errors import quoted
from nexusgw.protocol.rates import Rate
from nexusgw.registry.audit import AuditLog
from nexusgw.registry.deployment import Deployment
from nexusgw.registry.endpoints import MAIN, Endpoint
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.principals import Principal, role_for
from nexusgw.registry.registry import Registry
from nexusgw.runtime.work_turns import WorkTurns
from nexusgw.server.doctor.cluster import pollers_of
from nexusgw.server.service import LetterKind
from nexusgw.store.database import Database, Statement
from nexusgw.store.objects import Objects
from nexusgw.targets.python.backing import starting
from nexusgw.temporal.connection import Temporal

OwnSettings = TypeVar("OwnSettings", bound=Section)


@dataclass
class Host:
    settings: Settings
    app: App
    deployment: Deployment
    temporal: Temporal
    objects: Objects
    outbound: OutboundClient
    _ledger: Ledger
    _registry: Registry
    _keyring: Keyring
    _audit: AuditLog
    letter_kinds: dict[str, LetterKind] = field(default_factory=dict)
    engine: Engine = field(init=False)
    """Set once the services are known: they start operations, and operations run their handlers."""

    def settings_of(self, model: type[OwnSettings]) -> OwnSettings:
        """The settings that a service added. `model` is its `SETTINGS`."""
        assert isinstance(self.settings, model), "make the settings with all_settings()"
        return self.settings

    async def check_pollers(self, task_queue: str, kind: str) -> Report:
        """For the doctor: whether a `workflow` or an `activity` worker polls that queue."""
        return await pollers_of(self.temporal, task_queue, kind)

    # Tables.

    @property
    def database(self) -> Database:
        return self._ledger.database

    @property
    def dead_letters(self) -> dead_letters.DeadLetterTable:
        return self._ledger.dead_letters

    async def retention_time(self) -> int:
        """The time to purge by. Unlike `database.now`, it does not follow a clock that jumps."""
        return await self._ledger.retention_clock.now()

    async def write(
        self, guard: Statement, identity: tuple[Any, ...], dependents: Sequence[Statement] = ()
    ) -> bool:
        """Commit `dependents` only if `guard` changes its row: see `Database.write`.

        If they add a message to the outbox, it is sent at once.
        """
        won = await self.database.write(guard, identity, dependents)
        if won and any(map(outbox.is_insertion, dependents)):
            self.engine.outbox.wake.set()
        if won and any(map(notices.is_insertion, dependents)):
            self.engine.lines.noticed()
        return won

    def message(
        self,
        kind: str,
        ref: str,
        body: bytes,
        *,
        partition: str = "",
        due_at: int | None = None,
        about: int | None = None,
    ) -> Statement:
        """A statement that adds a message to the outbox. Give it to `write` as a dependent.

        Some replica then calls `Service.messages[kind]` with the body.
        While one message of a kind and `ref` waits, another adds nothing. Messages have no order.
        A slow `partition` of a kind holds up no other.
        `about` is the operation whose data it holds, which is not erased while it waits.
        """
        message = Message(
            ref=f"{kind}/{ref}",
            kind=kind,
            destination=f"{kind}/{partition}",
            body=body,
            due_at=due_at or self.database.now(),
        )
        return outbox.insertion(message, about)

    def dead_letter(self, letter: DeadLetter, *, about: int | None = None) -> Statement:
        """A statement that adds a dead letter. Give it to `write` as a dependent.

        It is erased with its operation or, if it has none, with the one whose ID is `about`.
        """
        return dead_letters.insertion(letter, about)

    async def delete_letter(self, letter: Letter, dependents: Sequence[Statement]) -> None:
        """Delete it in one commit with the statements that send it again."""
        await self.dead_letters.delete(letter, dependents)
        self.engine.outbox.wake.set()

    # Taking turns.

    async def work_turns(self, service: str, name: str) -> WorkTurns:
        """For the work of one of the service's operations."""
        main = await self._registry.resolve(MAIN)
        route = Route(main.id, main.name, service, name)
        return WorkTurns(self._ledger, route, lambda: self.engine.lines.noticed())

    async def book(self, scope: str, rate: Rate, not_before: int = 0) -> int:
        """The next time that is free under a rate which all replicas share. It is now taken."""
        async with self.database.transaction() as transaction:
            return await rates.book(transaction, scope, rate, max(self.database.now(), not_before))

    # Inside a handler.

    def operation(self) -> Operation:
        """The operation that the running handler was called for."""
        return starting.get().call.operation

    def principal(self) -> Principal:
        """The caller, with their rights."""
        operation = self.operation()
        return self._keyring.principal_of(operation.caller, operation.route.endpoint_id)

    def is_trusted(self) -> bool:
        """Whether the caller has this operation's role, or a grant that spells it out."""
        return self.principal().is_trusted_with(*self._called())

    def require_trusted(self) -> None:
        if not self.is_trusted():
            endpoint, service, name = self._called()
            raise self.principal().refused(
                f"needs the role {role_for(endpoint, service, name)}, or the grant "
                f"{endpoint.name}/{service}/{name}. A grant with * is not enough here."
            )

    def require_organisation(self, organisation: str) -> None:
        """A role holds in every organisation."""
        principal = self.principal()
        by_role = principal.has(role_for(*self._called()))
        if not (by_role or {"*", organisation} & set(principal.organisations)):
            raise principal.refused(f"has no grant for organisation {quoted(organisation)}.")

    def may_read_payloads(self) -> bool:
        """Whether this operation may show other callers' payloads. See also `audit_read`."""
        principal = self.principal()
        return principal.has("operator") or principal.has_exact_grant(*self._called())

    async def audit(self, action: str, subject: str, /, **detail: object) -> None:
        """Record what the caller does, whether they came by the API, a command or the console."""
        await self._audit.note(self.principal().actor, action, subject, **detail)

    async def audit_read(self, subject: str) -> None:
        """Record that this operation is about to show the caller somebody else's payloads."""
        _, service, name = self._called()
        await self._audit.note_read(self.principal().actor, subject, f"{service}/{name}")

    def _called(self) -> tuple[Endpoint, str, str]:
        route = self.operation().route
        return self._registry.main, route.service, route.operation

    # Other operations.

    async def submit(
        self,
        endpoint: str | None,
        service: str,
        name: str,
        payload: Payload,
        *,
        request_id: str,
        caller: Caller,
        rerun_of: Operation | None = None,
        data_of: int | None = None,
    ) -> Operation:
        """Durably start an operation, once for each request ID, if the caller's key allows it.

        With no `endpoint` it is one of the built-in services. `payload` has not met the codec.
        If it came from another operation, give that one's ID as `data_of`, to pass its subject on.
        """
        found = await self._registry.resolve(endpoint or MAIN)
        self._keyring.authorize(caller, found, service, name)
        encoded = await self.engine.codec(found, service, name).encode(payload)
        input = Input(encoded.SerializeToString(), {}, ())
        return await self.engine.submit(
            found, service, name, caller, request_id, input, rerun_of, data_of
        )

    async def has_subject(self, operation_id: int) -> bool:
        return await self._ledger.subjects.has_any(operation_id)

    async def find_operation(self, operation_id: int) -> Operation | None:
        return await self._ledger.operations.get(operation_id)

    async def wait(
        self, operation: Operation, seconds: float, until: Callable[[Operation], object]
    ) -> Operation:
        """The operation as it stands once `until` holds for it, or the time is up."""
        return await self._ledger.wait(operation, seconds, until)

    async def open_on_workflow(self, workflow_id: str) -> list[Operation]:
        return await self._ledger.operations.open_on_workflow(workflow_id)

    async def complete(self, operation_id: int, outcome: Outcome) -> None:
        """End an operation whose handler returned a token of its own. The codec is applied here."""
        if operation := await self.find_operation(operation_id):
            encoded = await self.engine.encoded(operation, outcome)
            await self.engine.complete(operation, encoded)
