"""A gRPC server's methods, from a descriptor set or by reflection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from inspect import cleandoc
from typing import Self

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from nexusgw.outbound.client import TIMEOUT_SECONDS
from nexusgw.payloads.protobuf import DEFAULT_POOL
from nexusgw.protocol.errors import bad_request, not_implemented

Metadata = Sequence[tuple[str, str | bytes]]

# The two versions have the same messages.
_REFLECTION = "/grpc.reflection.{}.ServerReflection/ServerReflectionInfo"
_SERVICE_FIELD, _METHOD_FIELD = 6, 2  # Steps in the path of a comment.


@dataclass(frozen=True, slots=True)
class Method:
    descriptor: MethodDescriptor
    doc: str
    streams: bool


@dataclass(frozen=True, slots=True)
class GrpcSchema:
    pool: DescriptorPool
    """The server's own, so that its types clash with neither the app's nor another server's."""
    services: Mapping[str, Mapping[str, Method]]

    @classmethod
    def of_descriptor_set(cls, data: bytes) -> Self:
        try:
            schema = cls.of_files(FileDescriptorSet.FromString(data).file)
        except DecodeError:
            schema = None
        if schema is None or not schema.services:
            raise bad_request(
                "The descriptor set holds no service. Make it with: "
                "protoc --include_imports --include_source_info --descriptor_set_out=FILE"
            )
        return schema

    @classmethod
    def of_files(cls, files: Iterable[FileDescriptorProto], served: Iterable[str] = ()) -> Self:
        """With `served`, the files' other services are left out."""
        by_name, wanted = {file.name: file for file in files}, set(served)
        pool, services = _pool(by_name), {}
        for file in by_name.values():
            comments = {
                tuple(at.path): at.leading_comments for at in file.source_code_info.location
            }
            for s, service in enumerate(file.service):
                built = pool.FindFileByName(file.name).services_by_name[service.name]
                services[built.full_name] = {
                    method.name: Method(
                        built.methods_by_name[method.name],
                        cleandoc(comments.get((_SERVICE_FIELD, s, _METHOD_FIELD, m), "")),
                        method.client_streaming or method.server_streaming,
                    )
                    for m, method in enumerate(service.method)
                }
        return cls(
            pool, {name: ms for name, ms in services.items() if not wanted or name in wanted}
        )


async def reflect(channel: grpc.aio.Channel, metadata: Metadata) -> GrpcSchema:
    for version in ("v1", "v1alpha"):
        try:
            return await _Reflection(channel, version, metadata).schema()
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                raise
    raise not_implemented(
        "The gRPC server does not offer reflection. Give the endpoint a --descriptor-set."
    )


class _Reflection:
    def __init__(self, channel: grpc.aio.Channel, version: str, metadata: Metadata) -> None:
        self._metadata = metadata
        # A stream of one request. On a longer one, a write that loses the race with the server's
        # UNIMPLEMENTED makes grpcio report INTERNAL instead.
        self._method = channel.unary_stream(
            _REFLECTION.format(version),
            ServerReflectionRequest.SerializeToString,
            ServerReflectionResponse.FromString,
        )

    async def schema(self) -> GrpcSchema:
        listed = await self._ask([ServerReflectionRequest(list_services="")])
        served = [s.name for reply in listed for s in reply.list_services_response.service]
        files: dict[str, FileDescriptorProto] = {}
        asked: set[str] = set()
        requests = [ServerReflectionRequest(file_containing_symbol=name) for name in served]
        while requests:
            for reply in await self._ask(requests):
                for data in reply.file_descriptor_response.file_descriptor_proto:
                    file = FileDescriptorProto.FromString(data)
                    files[file.name] = file
            # A server may leave a file's imports to be asked for.
            missing = {name for f in files.values() for name in f.dependency} - {*files, *asked}
            requests = [ServerReflectionRequest(file_by_filename=name) for name in missing]
            asked |= missing
        return GrpcSchema.of_files(files.values(), served)

    async def _ask(self, requests: list[ServerReflectionRequest]) -> list[ServerReflectionResponse]:
        calls = [
            self._method(r, timeout=TIMEOUT_SECONDS, metadata=self._metadata) for r in requests
        ]
        return [reply for call in calls async for reply in call]


def _pool(files: Mapping[str, FileDescriptorProto]) -> DescriptorPool:
    """Imports that were left out are taken from this process, which has the well-known types."""
    complete, pending, pool = dict(files), list(files.values()), DescriptorPool()
    try:
        while pending:
            for name in set(pending.pop().dependency) - complete.keys():
                complete[name] = FileDescriptorProto.FromString(
                    DEFAULT_POOL.FindFileByName(name).serialized_pb
                )
                pending.append(complete[name])
        imports = {name: file.dependency for name, file in complete.items()}
        for name in TopologicalSorter(imports).static_order():
            pool.Add(complete[name])
    except (KeyError, TypeError, ValueError) as error:
        raise bad_request(
            f"The descriptors are incomplete: {error}. Give protoc --include_imports."
        ) from None
    return pool
