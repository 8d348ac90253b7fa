"""What is known of a gRPC server's methods and types, and when it is asked again."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from temporalio.api.common.v1 import Payload

from nexusgw.ledger.records import Route
from nexusgw.protocol.errors import (
    not_implemented,
    unavailable,
    unknown_name,
)
from nexusgw.targets.grpc.any_types import unknown_types
from nexusgw.targets.grpc.reflection import NoReflection, Reflection
from nexusgw.targets.grpc.schema import GrpcSchema, standard_files

_SCHEMA_SECONDS = 60
_SCHEMA_SECONDS_ON_MISS = 1  # The server may just have gained the method, and a 404 is final.
_TYPES_ASKED = 32  # For one message.


class Discovery:
    def __init__(
        self, descriptor_set: bytes | None, connect: Callable[[], Awaitable[Reflection]]
    ) -> None:
        self._connect = connect
        self._is_given = descriptor_set is not None
        self._schema = (
            None if descriptor_set is None else GrpcSchema.of_descriptor_set(descriptor_set)
        )
        self._reflected_at = 0.0
        self._reflecting: asyncio.Task[GrpcSchema] | None = None

    async def method(self, route: Route) -> MethodDescriptor:
        schema = await self.known()
        if route.operation not in schema.services.get(route.service, ()):
            schema = await self.known(_SCHEMA_SECONDS_ON_MISS, or_stale=False)
        if problem := schema.incomplete.get(route.service):
            raise not_implemented(
                f"The gRPC server's reflection does not describe {route.service} in full: "
                f"{problem}. Give the endpoint a --descriptor-set."
            )
        services = schema.services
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

    async def known(self, max_age: float = _SCHEMA_SECONDS, *, or_stale: bool = True) -> GrpcSchema:
        """Those who need reflection at the same time share one."""
        is_fresh = self._is_given or time.monotonic() - self._reflected_at < max_age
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
            async with self._reflection() as reflection:
                served = await reflection.services()
                self._schema = GrpcSchema.of_files(await reflection.files_of(served), served)
        except NoReflection:
            raise not_implemented(
                "The gRPC server does not offer reflection. Give the endpoint a --descriptor-set."
            ) from None
        self._reflected_at = time.monotonic()
        return self._schema

    async def pool_for(self, payload: Payload) -> DescriptorPool:
        """The server's types, with all that can be learned of those in the payload."""
        schema, asked = await self.known(), set[str]()
        while names := sorted(unknown_types(payload, schema.pool) - asked):
            if len(asked) >= _TYPES_ASKED:
                break
            for name in names[: _TYPES_ASKED - len(asked)]:
                asked.add(name)
                schema.learn(standard_files(name) or await self._files_of(name))
        return schema.pool

    async def _files_of(self, symbol: str) -> Collection[FileDescriptorProto]:
        with suppress(NoReflection):
            async with self._reflection() as reflection:
                return await reflection.files_of([symbol])
        return ()

    @asynccontextmanager
    async def _reflection(self) -> AsyncIterator[Reflection]:
        try:
            yield await self._connect()
        except grpc.aio.AioRpcError as error:
            raise unavailable(f"The gRPC server's reflection gave {error.code().name}.") from None
