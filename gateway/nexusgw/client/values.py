"""A caller's values as bodies and back, by the rules that the gateway has for a handler's."""

from typing import Any

import temporalio.converter
from nexusrpc import HandlerError
from temporalio.common import RawValue
from temporalio.converter import DataConverter

from nexusgw.client.session import Answer
from nexusgw.payloads.inputs import read_input, with_checks
from nexusgw.protocol.content import NULL, Content, encoding_of, to_content, to_payload


class ValueConverter:
    def __init__(self, converter: DataConverter, route: tuple[str, str, str] | None) -> None:
        """`route` is the endpoint, the service and the operation, where they are known."""
        self.converter = with_checks(converter)
        # Older releases of the SDK give a codec no context for a Nexus operation.
        if route and (context := getattr(temporalio.converter, "NexusSerializationContext", None)):
            named = dict(zip(("endpoint", "service", "operation"), route, strict=True))
            self.converter = self.converter.with_context(context(**named))
        self._has_codec = bool(converter.payload_codec or converter.external_storage)
        # Any other reader is given what the gateway's own codec has decoded.
        form = "application/x-temporal-payload" if self._has_codec else "application/json"
        self.accept = {"accept": form}

    async def write(self, value: Any) -> Content:
        if self._has_codec:
            [payload] = await self.converter.encode([value])
        else:
            [payload] = self.converter.payload_converter.to_payloads([value])
        return to_content(payload)

    async def read(self, answer: Answer, hint: Any) -> Any:
        payload = to_payload(Content(answer.headers.get("Content-Type"), answer.body))
        if self._has_codec and encoding_of(payload) != NULL:
            [raw] = await self.converter.decode([payload], [RawValue])
            payload = raw.payload
        try:
            return read_input(self.converter.payload_converter, payload, hint)
        except HandlerError as error:
            reason = error.message.removeprefix("Invalid input: ")
            raise TypeError(
                f"The operation succeeded, but its result cannot be read: {reason} "
                "Check the result's type, and the client's data_converter."
            ) from None
