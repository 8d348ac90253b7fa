"""Events on their way into storage and back, through the app's codec if `pipeline.codec` is set."""

import base64
import json
from collections.abc import Awaitable
from typing import Any

from google.protobuf.json_format import MessageToDict
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter

from nexusgw.extension.protocol import JSON, Codec, make_payload
from nexusgw.extension.service import Host, Outage, converter_for_operation
from nexusgw.extension.settings import SetupError
from nexusgw.extension.storage import as_json
from nexusgw_services.pipeline.settings import PipelineSettings

_SEALED = "sealed:"  # No JSON begins so, and so rows of both forms can lie side by side.


class Sealer:
    def __init__(self, host: Host) -> None:
        converter = host.app.data_converter or DataConverter.default
        self._codec = Codec(converter_for_operation(converter, "main", "pipeline", "ingest"))
        self._is_on = host.settings_of(PipelineSettings).pipeline.codec
        if self._is_on and not self._codec.in_use:
            raise SetupError(
                "pipeline.codec needs an app whose data_converter has a payload codec."
            )

    async def seal(self, record: object) -> str:
        if not self._is_on:
            return as_json(record)
        encoded = await self._encode(as_json(record))
        return _SEALED + base64.b64encode(encoded.SerializeToString()).decode()

    async def open(self, stored: str) -> str:
        """The record's JSON, whatever the setting is now."""
        if not stored.startswith(_SEALED):
            return stored
        payload = Payload.FromString(base64.b64decode(stored.removeprefix(_SEALED)))
        decoded = await _as_outage(self._codec.decode(payload))
        if decoded.metadata["encoding"] != JSON.encode():
            raise Outage("This process lacks the codec that an event was stored with")
        return decoded.data.decode()

    async def for_object(self, text: str | None) -> Any:
        """JSON as a value or, with the codec, as a payload such as a codec server takes."""
        if text is None or not self._is_on:
            return json.loads(text or "null")
        return MessageToDict(await self._encode(text))

    def _encode(self, text: str) -> Awaitable[Payload]:
        return _as_outage(self._codec.encode(make_payload(JSON, text.encode())))


async def _as_outage(coding: Awaitable[Payload]) -> Payload:
    """The service waits out an outage, and loses no event to one."""
    try:
        return await coding
    except HandlerError as error:
        raise Outage("The payload codec failed") from error
