"""A read of a built-in service that leaves no row in the ledger.

It is for operations that change nothing and answer at once, which have the policy `off`. With no
claim and no stored outcome, nothing here is safe to use for a write.
"""

import asyncio
import json
from typing import Any

from nexusgw._caller import Caller
from nexusgw.ledger import identifiers
from nexusgw.ledger.policy import Policy
from nexusgw.ledger.records import Operation, Route, Terms, Workflow
from nexusgw.operations.showing import show_outcome
from nexusgw.protocol.content import json_payload
from nexusgw.protocol.errors import internal, unavailable
from nexusgw.protocol.failures import Refusal
from nexusgw.targets.target import Call, Cancellation, Finished, Retry, Target

_POLICY = Policy.model_validate({"idempotency": "off", "handler_timeout": "20s"})


async def read(target: Target, route: Route, caller: Caller, input: object, now: int) -> Any:
    """The input and the result are JSON values. Raises what a caller would be answered."""
    await target.check(route)
    value = await target.prepare(route, json_payload(input), caller)
    operation = _transient(route, caller, now)
    call = Call(operation, now, value, {}, (), None, Cancellation(), _no_workflow)
    try:
        async with asyncio.timeout(_POLICY.handler_timeout):
            # A handler's context variables must end with it, so it gets a task of its own.
            answer = await asyncio.create_task(target.start(call))
    except TimeoutError:
        raise unavailable(f"{route.service}/{route.operation} did not answer. Try again.") from None
    match answer:
        case Finished(outcome) if outcome.state == "succeeded":
            return json.loads(await show_outcome(target, operation, outcome))
        case Finished(outcome):
            raise Refusal(outcome.failure)
        case Retry(failure):
            raise Refusal(failure)
    raise internal(f"{route.service}/{route.operation} is not a read.")


def _transient(route: Route, caller: Caller, now: int) -> Operation:
    operation_id = identifiers.new_id(now)
    token, _ = identifiers.new_secrets(operation_id)
    return Operation(
        id=operation_id,
        key=b"",
        token=token,
        inbox="",
        route=route,
        caller=caller,
        request_id=token,
        fingerprint=b"",
        terms=Terms.of(_POLICY),
        created_at=now,
    )


async def _no_workflow(workflow: Workflow | None) -> None:
    raise internal("A read must not start a workflow.")
