"""The gateway's own kinds of dead letters."""

import base64
import json
from collections.abc import Sequence

from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.host.service import LetterKind
from nexusgw.ledger import outcomes
from nexusgw.ledger.records import Operation, Outcome, Workflow
from nexusgw.operations.operations import Operations
from nexusgw.payloads.transcode import transcode
from nexusgw.protocol.content import JSON
from nexusgw.protocol.failures import write_operation_error
from nexusgw.registry.registry import Registry
from nexusgw.store import outbox
from nexusgw.store.database import Statement
from nexusgw.store.dead_letters import Letter
from nexusgw.targets.targets import Targets


def own_kinds(
    operations: Operations, targets: Targets, registry: Registry
) -> dict[str, LetterKind]:
    parts = (operations, targets, registry)
    return {
        "callback": _Callback(*parts),
        "unknown_outcome": _UnknownOutcome(*parts),
        "late_result": _Result(*parts),
        "undeliverable_result": _Result(*parts),
    }


class _AboutOperation(LetterKind):
    def __init__(self, operations: Operations, targets: Targets, registry: Registry) -> None:
        self._operations = operations
        self._targets = targets
        self._registry = registry

    async def payload(self, letter: Letter) -> str:
        operation = _operation(letter)
        fields = {
            "requestId": json.dumps(operation.request_id),
            "token": json.dumps(operation.token),
        }
        if letter.input is not None:
            fields["input"] = await self._as_json(
                operation, Payload.FromString(letter.input.payload)
            )
        if outcome := letter.record.result or operation.outcome:
            fields["result" if outcome.state == "succeeded" else "failure"] = await self._told(
                operation, outcome
            )
        # Joined as text, so that no number is rounded on the way.
        return "{" + ", ".join(f'"{name}": {value}' for name, value in fields.items()) + "}"

    async def _told(self, operation: Operation, outcome: Outcome) -> str:
        if outcome.state != "succeeded":
            return write_operation_error(outcome.state, outcome.failure, old_form=True).decode()
        written_by = operation.workflow if operation.closed_by is None else None
        return await self._as_json(operation, outcome.payload, written_by)

    async def _as_json(
        self, operation: Operation, payload: Payload, written_by: Workflow | None = None
    ) -> str:
        """What has no JSON form, or cannot be decoded just now, is shown in base64."""
        try:
            target = await self._targets.behind(operation)
            decoded = await target.codec(operation.route, written_by).decode(payload)
            content = transcode(decoded, JSON, await target.descriptors())
            if content.type in (None, "application/json"):
                return content.data.decode(errors="replace") or "null"
            kind, data = content.type, content.data
        except HandlerError:
            kind, data = "application/x-temporal-payload", payload.SerializeToString()
        return json.dumps({"contentType": kind, "base64": base64.b64encode(data).decode()})


class _Result(_AboutOperation):
    async def obstacle(self, letter: Letter, *, rerun: bool) -> str | None:
        return "The work has been done, so the letter can only be read or deleted."

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        raise AssertionError("there is always an obstacle")


class _Callback(_AboutOperation):
    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        operation, record = _operation(letter), letter.record
        position = next(n for n, c in enumerate(operation.callbacks) if c == record.callback)
        now = self._operations.ledger.now()
        return [outbox.insertion(outcomes.redelivery(operation, now, position, record.failures))]


class _UnknownOutcome(_AboutOperation):
    async def obstacle(self, letter: Letter, *, rerun: bool) -> str | None:
        if not rerun:
            return "The work may have been done, so it is run again only with rerun."
        if letter.input is None:
            return "The input was never stored, so only the caller can send it again."
        others = await self._operations.ledger.store.dead_letters.about(_operation(letter).id)
        if any(other.record.category == "late_result" for other in others):
            return "The work has since succeeded: see its late_result letter."
        return None

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        old = _operation(letter)
        assert letter.input is not None
        await self._operations.submit(
            await self._registry.resolve(old.route.endpoint_id),
            old.route.service,
            old.route.operation,
            old.caller,
            f"rerun-{old.id:x}-{letter.record.failures}",
            letter.input,
            rerun_of=old,
        )
        return ()


def _operation(letter: Letter) -> Operation:
    assert letter.record.operation is not None
    return letter.record.operation
