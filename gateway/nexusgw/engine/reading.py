"""A read of a built-in service that leaves no row in the ledger.

It is for operations that change nothing and answer at once, which have the policy `off`. With no
claim and no stored outcome, nothing here is safe to use for a write.
"""

import asyncio
import json
import uuid
from typing import Any

from nexusgw.app.caller import Caller
from nexusgw.base.policy import Policy
from nexusgw.engine.display import show_outcome
from nexusgw.ledger.creation import Submission, create
from nexusgw.ledger.records import Input, Route, Terms, Workflow
from nexusgw.protocol.content import json_payload
from nexusgw.protocol.errors import internal, unavailable
from nexusgw.protocol.failures import Refusal
from nexusgw.targets.target import Call, Cancellation, Finished, Retry, Target

_POLICY = Policy.model_validate({"idempotency": "off", "handler_timeout": "20s"})


async def read(target: Target, route: Route, caller: Caller, input: object, now: int) -> Any:
    """The input and the result are JSON values. Raises what a caller would be answered."""
    await target.check(route)
    value = await target.prepare(route, json_payload(input), caller)
    submission = Submission(route, Terms.of(_POLICY), caller, str(uuid.uuid4()), Input(b"", {}, ()))
    operation = create(submission, b"", b"", now, None).operation  # It is never stored.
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


async def _no_workflow(workflow: Workflow | None) -> None:
    raise internal("A read must not start a workflow.")
