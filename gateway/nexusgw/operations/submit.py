"""An operation that the gateway itself starts, with no caller to hold."""

from temporalio.api.common.v1 import Payload

from nexusgw._caller import Caller
from nexusgw.ledger import identifiers
from nexusgw.ledger.records import Change, Input, Operation, Route, Terms
from nexusgw.operations.ledger import Ledger
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.targets.target import Target


async def submit(
    ledger: Ledger,
    target: Target,
    route: Route,
    terms: Terms,
    caller: Caller,
    request_id: str,
    input: Input,
    rerun_of: Operation | None,
) -> Operation:
    """It is born accepted and unclaimed, so a sweeper takes it up."""
    key = identifiers.idempotency_key(route, caller, request_id)
    while (found := await ledger.store.operations.by_key(key)) is None:
        await target.check(route)
        decoded = await target.codec(route).decode(Payload.FromString(input.payload))
        await target.prepare(route, decoded, caller)
        now = ledger.now()
        operation_id = identifiers.new_id(now)
        token, inbox = identifiers.new_secrets(operation_id)
        operation = Operation(
            id=operation_id,
            key=key,
            token=token,
            inbox=inbox,
            route=route,
            caller=caller,
            request_id=request_id,
            fingerprint=fingerprint(decoded),
            terms=terms,
            created_at=now,
            rerun_of=rerun_of.token if rerun_of else None,
            reruns=rerun_of.reruns + 1 if rerun_of else 0,
            has_input=True,
            attempts=0,
            retry_at=now,
            accepted_at=now,
        )
        if await ledger.store.operations.insert(Change(operation, input=input)):
            return operation
    return found
