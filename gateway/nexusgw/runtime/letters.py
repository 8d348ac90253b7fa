"""The gateway's own kinds of dead letters."""

import json
from collections.abc import Sequence

from nexusgw.engine.display import json_object, show_input, show_outcome
from nexusgw.engine.engine import Engine
from nexusgw.ledger.identifiers import id_in
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables import history
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.registry.registry import Registry
from nexusgw.server.service import LetterKind
from nexusgw.store.database import Statement
from nexusgw.targets.targets import Targets


def own_kinds(
    engine: Engine, ledger: Ledger, targets: Targets, registry: Registry
) -> dict[str, LetterKind]:
    parts = (engine, ledger, targets, registry)
    return {
        "callback": _Callback(*parts),
        "unknown_outcome": _UnknownOutcome(*parts),
        "failed_event": _Rerun(*parts),
        "late_result": _Result(*parts),
        "undeliverable_result": _Result(*parts),
    }


class _AboutOperation(LetterKind):
    def __init__(
        self, engine: Engine, ledger: Ledger, targets: Targets, registry: Registry
    ) -> None:
        self._engine = engine
        self._ledger = ledger
        self._targets = targets
        self._registry = registry

    async def payload(self, letter: Letter) -> str:
        operation = _operation(letter)
        target = await self._targets.behind(operation)
        fields = {
            "requestId": json.dumps(operation.request_id),
            "token": json.dumps(operation.token),
        }
        if letter.input is not None:
            fields["input"] = await show_input(target, operation, letter.input)
        if outcome := letter.record.result or operation.outcome:
            name = "result" if outcome.state == "succeeded" else "failure"
            fields[name] = await show_outcome(target, operation, outcome)
        return json_object(fields)


class _Result(_AboutOperation):
    async def why_not_send(self, letter: Letter, *, rerun: bool) -> str | None:
        return "The work has been done, so the letter can only be read or deleted."

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        raise AssertionError("why_not_send always gives a reason")


class _Callback(_AboutOperation):
    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        operation, callback = _operation(letter), letter.record.callback
        position = next(n for n, c in enumerate(operation.callbacks) if c == callback)
        await self._engine.outbox.send_again(operation, position, letter)
        return ()


class _Rerun(_AboutOperation):
    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        old = _operation(letter)
        assert letter.input is not None
        await self._engine.submit(
            await self._registry.resolve(old.route.endpoint_id),
            old.route.service,
            old.route.operation,
            old.caller,
            f"rerun-{old.id:x}-{letter.record.failures}",
            letter.input,
            rerun_of=old,
        )
        return ()


class _UnknownOutcome(_Rerun):
    async def why_not_send(self, letter: Letter, *, rerun: bool) -> str | None:
        if not rerun:
            return "The work may have been done, so it is run again only with rerun."
        if letter.input is None:
            return "The input was never stored, so only the caller can send it again."
        # A rerun does the same work as the operations that it is a rerun of.
        ledger, operation = self._ledger, _operation(letter)
        id, earlier = operation.id, operation.rerun_of
        while True:
            others = [other.record for other in await ledger.dead_letters.about(id)]
            if history.says_done(await ledger.history.of(id, others)):
                return "The work has since succeeded, or was settled as done. See its operation."
            if (earlier_id := id_in(earlier or "")) is None:
                return None
            found = await ledger.operations.get(earlier_id)
            id, earlier = earlier_id, found.rerun_of if found else None


def _operation(letter: Letter) -> Operation:
    assert letter.record.operation is not None
    return letter.record.operation
