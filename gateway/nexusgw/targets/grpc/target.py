"""Calling a unary method as `{package.Service}/{Method}`."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller, is_temporal
from nexusgw.base.offload import offload
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Outcome, Route
from nexusgw.outbound.channel import Channel, tls_credentials
from nexusgw.outbound.client import OutboundClient, Unreachable
from nexusgw.outbound.credentials import authorization
from nexusgw.payloads import protobuf
from nexusgw.protocol import limits
from nexusgw.protocol.content import JSON, PROTO, PROTO_JSON, encoding_of, make_payload
from nexusgw.protocol.errors import (
    NotReached,
    OutcomeUnknown,
    unavailable,
)
from nexusgw.protocol.start import parse_timeout
from nexusgw.registry.targets import GrpcSpec
from nexusgw.targets.forwarding import forwarded
from nexusgw.targets.grpc import statuses
from nexusgw.targets.grpc.discovery import Discovery
from nexusgw.targets.grpc.reflection import Metadata, Reflection
from nexusgw.targets.target import Call, Finished, Signature, StartResult, Target, answer_to

_METADATA_NAME = re.compile(r"(?!grpc-)[0-9a-z_.-]+")


@dataclass(frozen=True, slots=True)
class _Request:
    method: MethodDescriptor
    data: bytes
    reply_as: str
    """A reply is stored as it came, except for a workflow, which cannot ask for another form."""


class GrpcTarget(Target):
    remote = True
    keeps_binary = True

    def __init__(self, spec: GrpcSpec, outbound: OutboundClient) -> None:
        self._spec, tls = spec, spec.tls
        try:
            credentials = tls_credentials(tls.ca_file, tls.key_file, tls.cert_file) if tls else None
        except OSError as error:
            raise unavailable(
                f"A TLS file of the target cannot be read: {error.strerror}."
            ) from None
        self._channel = Channel(
            outbound, spec.address, credentials, tls.server_name if tls else None
        )
        self._discovery = Discovery(spec.descriptor_set, self._reflection)

    async def describe(self) -> list[Signature]:
        return [
            Signature(service, name, m.doc, m.descriptor.input_type, m.descriptor.output_type)
            for service, methods in (await self._discovery.known()).services.items()
            for name, m in methods.items()
            if not m.streams
        ]

    async def descriptors(self, result: Payload) -> DescriptorPool:
        try:
            return await self._discovery.pool_for(result)
        except HandlerError as error:
            if encoding_of(result) != PROTO or not error.retryable:
                return protobuf.DEFAULT_POOL  # It is still told, in the form that it has.
            raise unavailable(
                f"The operation succeeded, but its result cannot be written as JSON just now. "
                f"{error.message} Try again, or send Accept: application/x-protobuf."
            ) from None

    async def check(self, route: Route) -> None:
        await self._discovery.method(route)

    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> _Request:
        method, encoding = await self._discovery.method(route), encoding_of(decoded)
        if encoding == PROTO:
            protobuf.read_message(decoded, method.input_type)
            return _Request(method, decoded.data, PROTO)
        kind = (await self._discovery.pool_for(decoded)).FindMessageTypeByName(
            method.input_type.full_name
        )
        read = partial(protobuf.read_message, decoded, kind)
        data = (await offload(caller, len(decoded.data), read)).SerializeToString()
        if not is_temporal(caller):
            return _Request(method, data, PROTO)
        # A workflow that sent plain JSON has no message class to read the reply into.
        return _Request(method, data, PROTO_JSON if encoding == PROTO_JSON else JSON)

    async def start(self, call: Call) -> StartResult:
        request: _Request = call.value
        method, route = request.method, call.operation.route
        try:
            metadata = self._metadata(call.headers, downstream_id(call.operation))
            channel = await self._connected()
        except HandlerError as error:
            raise NotReached(error) from None
        unary: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]
        unary = channel.unary_unary(f"/{route.service}/{route.operation}")
        try:
            data = await unary(request.data, timeout=_timeout(call), metadata=metadata)
        except grpc.aio.AioRpcError as error:
            failure = statuses.failure_for(error, method.output_type.file.pool)
            return answer_to(failure, certain=statuses.says_not_done(error))
        if len(data) > limits.BODY_BYTES:
            raise OutcomeUnknown(
                f"the method succeeded, but its reply is over the size limit "
                f"of {limits.BODY_BYTES} bytes"
            )

        reply = make_payload(PROTO, data, method.output_type.full_name)
        if request.reply_as != PROTO:
            # Protobuf has no one class for a value that JSON cannot hold.
            with suppress(Exception):
                pool = await self._discovery.pool_for(reply)
                kind = pool.FindMessageTypeByName(method.output_type.full_name)
                reply = protobuf.write_message(protobuf.read_message(reply, kind), request.reply_as)
        return Finished(Outcome.success(reply))

    async def cancel(self, operation: Operation) -> None:
        """Never reached: a unary call is not asynchronous work."""

    def retire(self) -> None:
        self._channel.retire()

    async def _reflection(self) -> Reflection:
        return Reflection(await self._connected(), self._metadata({}))

    async def _connected(self) -> grpc.aio.Channel:
        try:
            return await self._channel.connected()
        except Unreachable as error:
            raise unavailable(f"The gRPC server is unavailable: {error}.") from None

    def _metadata(self, theirs: Mapping[str, str], request_id: str | None = None) -> Metadata:
        headers = forwarded(theirs, self._spec.headers) | authorization(self._spec.credential)
        if request_id is not None:
            headers["idempotency-key"] = request_id
        return tuple(_carried(headers))


def _carried(headers: Mapping[str, str]) -> Iterator[tuple[str, str | bytes]]:
    """What metadata cannot carry is dropped: gRPC would fail the whole call over it."""
    for name, value in headers.items():
        if not (_METADATA_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            continue
        if not name.endswith("-bin"):
            yield name, value
            continue
        with suppress(ValueError):
            yield name, base64.b64decode(value + "=" * (-len(value) % 4), validate=True)


def _timeout(call: Call) -> float:
    """The server is told the caller's deadline, unless the work is meant to outlive it."""
    operation = call.operation
    seconds = [operation.terms.handler_timeout / 1000]
    if operation.terms.on_deadline == "cancel":
        if operation.deadline is not None:
            seconds.append((operation.deadline - call.began_at) / 1000)
        elif operation.accepted_at is None and "operation-timeout" in call.headers:
            seconds.append(parse_timeout(call.headers["operation-timeout"], "") or seconds[0])
    return min(seconds)
