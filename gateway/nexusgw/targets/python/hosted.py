"""One operation of the app, with all that can be settled before its first call."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from nexusrpc import LazyValue, OperationDefinition
from nexusrpc.handler import (
    CancelOperationContext,
    MiddlewareSafeOperationHandler,
    OperationHandlerMiddleware,
    StartOperationContext,
)
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.converter import DataConverter

from nexusgw.app.caller import Caller
from nexusgw.payloads import inputs, protobuf
from nexusgw.payloads.typed.obstacles import obstacles, result_obstacles, workflow_obstacles
from nexusgw.payloads.typed.reading import reader_of
from nexusgw.protocol.content import JSON, PROTO, encoding_of
from nexusgw.targets.target import Signature
from nexusgw.temporal import sdk


class Hosted:
    def __init__(
        self,
        handler: MiddlewareSafeOperationHandler,
        middleware: Sequence[OperationHandlerMiddleware],
        definition: OperationDefinition[Any, Any] | None,
        converter: DataConverter,
    ) -> None:
        """A dynamic operation has no definition."""
        self._handler = handler
        self._innermost_first = middleware[::-1]
        self._definition = definition
        self._converter = converter
        self._default_converter = inputs.has_checks(converter)
        hint = definition and definition.input_type
        self._reader = reader_of(hint) if self._default_converter and _is_json(hint) else None

    def handler(
        self, ctx: StartOperationContext | CancelOperationContext
    ) -> MiddlewareSafeOperationHandler:
        handler = self._handler
        for middleware in self._innermost_first:
            handler = middleware.intercept(ctx, handler)
        return handler

    def read(self, decoded: Payload, caller: Caller) -> Any:
        """Inputs are read before the claim, so that a bad one leaves nothing behind."""
        if self._definition is None:  # A dynamic handler reads its input itself.
            return LazyValue(sdk.LazyInput(self._converter, decoded, decoded=True), headers={})
        hint = self._definition.input_type
        if self._reader is not None and encoding_of(decoded) == JSON:
            value = inputs.read_json(self._reader, decoded.data)
        else:
            value = inputs.read_input(self._converter.payload_converter, decoded, hint)
        if value is None and caller.namespace is None:  # A workflow gets what a worker would do.
            inputs.require_input(hint)
        return value

    def write(self, result: Any, form: str | None) -> Payload:
        """`form` is how the caller wants it."""
        if self._default_converter and _is_written_as_json(result.__class__):
            return inputs.write_json(result)
        is_wanted = self._default_converter and form == PROTO
        # One that lacks a required field has no binary form, and must not be lost for that.
        if is_wanted and protobuf.is_imported_message(result) and result.IsInitialized():
            return protobuf.write_message(result, PROTO)  # The converter would make JSON of it.
        return self._converter.payload_converter.to_payload(result)


def type_obstacles(signature: Signature) -> Iterator[str]:
    """Why the operation's input or result cannot cross with the default converter."""
    sides = [("input", signature.input, obstacles), ("result", signature.output, result_obstacles)]
    for side, hint, find in sides:
        if _is_json(hint):
            found = [*find(hint), *(workflow_obstacles(hint) if signature.asynchronous else ())]
            name = f"{signature.service}/{signature.operation}"
            yield from (f"In the {side} of {name}: {obstacle}" for obstacle in found)


def _is_json(hint: Any) -> bool:
    return hint is not None and inputs.is_json_type(hint) and not sdk.has_transfer_type(hint)


@lru_cache(maxsize=1024)
def _is_written_as_json(kind: type) -> bool:
    """Saves offering a result to each of the SDK's converters in turn."""
    is_record = dataclasses.is_dataclass(kind) and not issubclass(kind, RawValue)
    usual = is_record or kind in (dict, list, str)
    return usual and not sdk.has_transfer_type(kind)
