"""Customers' data on its way into storage and back: as JSON, and through the app's codec."""

import json
from functools import cached_property
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter

from nexusgw import FinalError
from nexusgw.extension.protocol import (
    BYTES,
    JSON,
    Codec,
    Writer,
    WrongField,
    make_payload,
    obstacles,
    reader_of,
)
from nexusgw.extension.service import Host, converter_for_operation
from nexusgw.extension.storage import object_key
from nexusgw_services.runs import limits
from nexusgw_services.runs.records import Artifact, Entry, RunRecord

PLAIN = Writer()
TYPED = Writer(typed=True)
"""For what may be read back with `as_type`."""
SHOWN = Writer(masked=True)


class InvalidValue(FinalError):
    pass


def to_json(what: str, value: Any, limit: int = limits.BODY_BYTES, writer: Writer = PLAIN) -> bytes:
    try:
        data = writer.write(value)
    except (TypeError, ValueError, RecursionError) as error:
        reason = error if type(error) in (TypeError, ValueError) else type(error).__name__
        raise InvalidValue(f"{what} has no form in JSON: {reason}.") from None
    limits.check_size(what, data, limit)
    return data


def from_json(what: str, data: bytes, hint: Any = Any) -> Any:
    try:
        return reader_of(hint).read(data)
    except WrongField as error:
        raise InvalidValue(f"{what} is invalid: {error}.") from None


def check_type(what: str, hint: Any) -> None:
    """Before the work, a type that could never be read back."""
    for obstacle in obstacles(hint, only_certain=True):
        raise InvalidValue(f"{what} could not be read back. {obstacle}")


def objects_of(run: RunRecord) -> str:
    return object_key("runs", f"{run.number:x}")


class Bodies:
    def __init__(self, host: Host) -> None:
        self._host = host

    @cached_property
    def converter(self) -> DataConverter:
        converter = self._host.temporal.client.data_converter
        return converter_for_operation(converter, "main", "runs", "execute")

    async def seal(self, data: bytes, encoding: str = JSON) -> bytes:
        encoded = await Codec(self.converter).encode(make_payload(encoding, data))
        return encoded.SerializeToString()

    async def open(self, body: bytes | None) -> bytes:
        if body is None:
            return b"null"
        return (await Codec(self.converter).decode(Payload.FromString(body))).data

    async def value(self, entry: Entry | None) -> Any:
        """To be shown. NaN and the infinities, which JSON lacks, become their names."""
        return json.loads(await self.open(entry.body if entry else None), parse_constant=str)

    async def put_object(self, run: RunRecord, artifact: Artifact, data: bytes) -> None:
        """Named by its hash, so a superseded attempt cannot overwrite another's."""
        key = f"{objects_of(run)}/{artifact.sha256}"
        await self._host.objects.put(key, await self.seal(data, BYTES))

    async def artifact(self, run: RunRecord, entry: Entry) -> bytes | None:
        assert entry.artifact is not None
        key = f"{objects_of(run)}/{entry.artifact.sha256}"
        body = entry.body or await self._host.objects.get(key)
        return None if body is None else await self.open(body)
