"""Calling a unary method as `{package.Service}/{Method}`."""

import asyncio
import base64
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller, is_temporal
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
    not_implemented,
    unavailable,
    unknown_name,
)
from nexusgw.protocol.start import parse_timeout
from nexusgw.registry.targets import GrpcSpec
from nexusgw.targets.forwarding import forwarded
from nexusgw.targets.grpc import statuses
from nexusgw.targets.grpc.schema import GrpcSchema, Metadata, reflect
from nexusgw.targets.target import Call, Finished, Signature, StartResult, Target, answer_to

_SCHEMA_SECONDS = 60
_SCHEMA_SECONDS_ON_MISS = 1  # The server may just have gained the method, and a 404 is final.
_METADATA_NAME = re.compile(r"(?!grpc-)[0-9a-z_.-]+")


@dataclass(frozen=True, slots=True)
class _Request:
    method: MethodDescriptor
    data: bytes
    reply_as: str


class GrpcTarget(Target):
    remote = True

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
        given = spec.descriptor_set
        self._schema = None if given is None else GrpcSchema.of_descriptor_set(given)
        self._reflected_at = 0.0
        self._reflecting: asyncio.Task[GrpcSchema] | None = None

    async def describe(self) -> list[Signature]:
        return [
            Signature(service, name, m.doc, m.descriptor.input_type, m.descriptor.output_type)
            for service, methods in (await self._known(_SCHEMA_SECONDS)).services.items()
            for name, m in methods.items()
            if not m.streams
        ]

    async def descriptors(self) -> DescriptorPool:
        """A stored result is still told while the server is down, in the form that it has."""
        with suppress(HandlerError):
            return (self._schema or await self._known(_SCHEMA_SECONDS)).pool
        return protobuf.DEFAULT_POOL

    async def check(self, route: Route) -> None:
        await self._method(route)

    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> _Request:
        method, encoding = await self._method(route), encoding_of(decoded)
        message = protobuf.read_message(decoded, method.input_type)
        if encoding == PROTO:
            return _Request(method, decoded.data, PROTO)
        # A workflow that sent plain JSON has no message class to read the reply into.
        reply_as = JSON if is_temporal(caller) and encoding != PROTO_JSON else PROTO_JSON
        return _Request(method, message.SerializeToString(), reply_as)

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
            failure = statuses.failure_for(error, await self.descriptors())
            return answer_to(failure, certain=statuses.says_not_done(error))
        if len(data) > limits.BODY_BYTES:
            raise OutcomeUnknown(
                f"the method succeeded, but its reply is over the size limit "
                f"of {limits.BODY_BYTES} bytes"
            )

        reply = make_payload(PROTO, data, method.output_type.full_name)
        if request.reply_as != PROTO:
            try:
                message = protobuf.read_message(reply, method.output_type)
                reply = protobuf.write_message(message, request.reply_as)
            except Exception:  # Protobuf has no one class for a value that JSON cannot hold.
                raise OutcomeUnknown(
                    f"the method succeeded, but its {method.output_type.full_name} "
                    "cannot be written as JSON with the endpoint's descriptors"
                ) from None
        return Finished(Outcome.success(reply))

    async def cancel(self, operation: Operation) -> None:
        """Never reached: a unary call is not asynchronous work."""

    def retire(self) -> None:
        self._channel.retire()

    async def _method(self, route: Route) -> MethodDescriptor:
        services = (await self._known(_SCHEMA_SECONDS)).services
        if route.operation not in services.get(route.service, ()):
            services = (await self._known(_SCHEMA_SECONDS_ON_MISS, or_stale=False)).services
        if route.service not in services:
            raise unknown_name("service", route.service, services)
        methods = services[route.service]
        if route.operation not in methods:
            unary = (name for name, method in methods.items() if not method.streams)
            raise unknown_name("operation", route.operation, unary)
        if methods[route.operation].streams:
            raise not_implemented(
                f"{route.service}/{route.operation} is a streaming method. "
                "Only unary methods can be called through the gateway."
            )
        return methods[route.operation].descriptor

    async def _known(self, max_age: float, *, or_stale: bool = True) -> GrpcSchema:
        """Those who need reflection at the same time share one."""
        is_fresh = self._spec.descriptor_set or time.monotonic() - self._reflected_at < max_age
        if self._schema and is_fresh:
            return self._schema
        if self._reflecting is None or self._reflecting.done():
            self._reflecting = asyncio.create_task(self._reflect())
            self._reflecting.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self._schema and or_stale:
            return self._schema
        return await asyncio.shield(self._reflecting)

    async def _reflect(self) -> GrpcSchema:
        try:
            self._schema = await reflect(await self._connected(), self._metadata({}))
        except grpc.aio.AioRpcError as error:
            raise unavailable(f"The gRPC server's reflection gave {error.code().name}.") from None
        self._reflected_at = time.monotonic()
        return self._schema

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
