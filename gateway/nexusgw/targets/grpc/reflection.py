"""Asking a gRPC server for its descriptors."""

from collections.abc import Collection, Iterable, Sequence

import grpc
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from nexusgw.outbound.client import TIMEOUT_SECONDS

Metadata = Sequence[tuple[str, str | bytes]]

# The two versions have the same messages.
_METHOD = "/grpc.reflection.{}.ServerReflection/ServerReflectionInfo"


class NoReflection(Exception):
    pass


class Reflection:
    def __init__(self, channel: grpc.aio.Channel, metadata: Metadata) -> None:
        self._channel = channel
        self._metadata = metadata
        self._versions = ["v1", "v1alpha"]

    async def services(self) -> list[str]:
        replies = await self._ask(ServerReflectionRequest(list_services=""))
        return [s.name for reply in replies for s in reply.list_services_response.service]

    async def files_of(self, symbols: Iterable[str]) -> Collection[FileDescriptorProto]:
        """The files that define the symbols, and their imports, as far as the server has them."""
        files: dict[str, FileDescriptorProto] = {}
        asked: set[str] = set()
        requests = [ServerReflectionRequest(file_containing_symbol=name) for name in symbols]
        while requests:
            for request in requests:
                for reply in await self._ask(request):
                    found = reply.file_descriptor_response.file_descriptor_proto
                    files |= {f.name: f for f in map(FileDescriptorProto.FromString, found)}
            # A server may leave a file's imports to be asked for.
            missing = {name for f in files.values() for name in f.dependency} - {*files, *asked}
            requests = [ServerReflectionRequest(file_by_filename=name) for name in missing]
            asked |= missing
        return files.values()

    async def _ask(self, request: ServerReflectionRequest) -> list[ServerReflectionResponse]:
        while self._versions:
            # A stream of one request. On a longer one, a write that loses the race with the
            # server's UNIMPLEMENTED makes grpcio report INTERNAL instead.
            method = self._channel.unary_stream(
                _METHOD.format(version := self._versions[0]),
                ServerReflectionRequest.SerializeToString,
                ServerReflectionResponse.FromString,
            )
            try:
                call = method(request, timeout=TIMEOUT_SECONDS, metadata=self._metadata)
                return [reply async for reply in call]
            except grpc.aio.AioRpcError as error:
                # Most servers say this in a reply, and some in the call's status.
                if error.code() == grpc.StatusCode.NOT_FOUND:
                    return []
                if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                    raise
                self._versions = [other for other in self._versions if other != version]
        raise NoReflection
