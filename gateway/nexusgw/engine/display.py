"""Stored payloads as JSON text, for an operator to read."""

import base64
import json

from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.ledger.erasure import refuse_if_erased
from nexusgw.ledger.records import Input, Operation, Outcome, Workflow
from nexusgw.payloads.transcode import transcode
from nexusgw.protocol.content import JSON, NULL, encoding_of
from nexusgw.protocol.failures import chain
from nexusgw.targets.target import Target


async def show_input(target: Target, operation: Operation, input: Input) -> str:
    return await _show(target, operation, Payload.FromString(input.payload))


async def show_outcome(target: Target, operation: Operation, outcome: Outcome) -> str:
    """A result, or a failure and its causes as a list."""
    refuse_if_erased(operation)
    written_by = operation.outcome_workflow
    if outcome.state == "succeeded":
        return await _show(target, operation, outcome.payload, written_by)
    links = []
    for link in chain(outcome.failure):
        info = link.application_failure_info
        kind = info.type or link.nexus_handler_failure_info.type or link.WhichOneof("failure_info")
        details = [await _show(target, operation, p, written_by) for p in info.details.payloads]
        fields = {"type": json.dumps(kind), "message": json.dumps(link.message)}
        links.append(json_object(fields | {"details": f"[{', '.join(details)}]"}))
    return f"[{', '.join(links)}]"


def json_object(fields: dict[str, str]) -> str:
    """The values are JSON already, and are joined as text so that no number is rounded."""
    return "{" + ", ".join(f'"{name}": {value}' for name, value in fields.items()) + "}"


async def _show(
    target: Target, operation: Operation, payload: Payload, written_by: Workflow | None = None
) -> str:
    """What has no JSON form, or cannot be decoded just now, is shown in base64."""
    try:
        decoded = await target.codec(operation.route, written_by).decode(payload)
        if encoding_of(decoded) == NULL:
            return "null"
        content = transcode(decoded, JSON, await target.descriptors(decoded))
        if content.type == "application/json":
            return content.data.decode(errors="replace")
        kind, data = content.type, content.data
    except HandlerError:
        kind, data = "application/x-temporal-payload", payload.SerializeToString()
    return json.dumps({"contentType": kind, "base64": base64.b64encode(data).decode()})
