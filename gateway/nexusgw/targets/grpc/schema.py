"""A gRPC server's methods, from a descriptor set or by reflection."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from inspect import cleandoc
from typing import Self

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

from nexusgw.payloads.protobuf import DEFAULT_POOL
from nexusgw.protocol.errors import bad_request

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
    incomplete: Mapping[str, str]
    """The services whose files cannot be built, each with the reason."""

    @classmethod
    def of_descriptor_set(cls, data: bytes) -> Self:
        try:
            schema = cls.of_files(FileDescriptorSet.FromString(data).file)
        except DecodeError:
            schema = None
        if schema is not None and schema.incomplete:
            raise bad_request(
                f"The descriptors are incomplete: {min(schema.incomplete.values())}. "
                "Give protoc --include_imports."
            )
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
        pool, services, incomplete = DescriptorPool(), {}, {}
        problems = _add(pool, by_name)
        for file in by_name.values():
            comments = {
                tuple(at.path): at.leading_comments for at in file.source_code_info.location
            }
            for s, service in enumerate(file.service):
                name = f"{file.package}.{service.name}".removeprefix(".")
                if wanted and name not in wanted:
                    continue
                if file.name in problems:
                    incomplete[name] = problems[file.name]
                    continue
                built = pool.FindFileByName(file.name).services_by_name[service.name]
                services[name] = {
                    method.name: Method(
                        built.methods_by_name[method.name],
                        cleandoc(comments.get((_SERVICE_FIELD, s, _METHOD_FIELD, m), "")),
                        method.client_streaming or method.server_streaming,
                    )
                    for m, method in enumerate(service.method)
                }
        return cls(pool, services, incomplete)

    def learn(self, files: Iterable[FileDescriptorProto]) -> None:
        _add(self.pool, {file.name: file for file in files})


def standard_files(type_name: str) -> list[FileDescriptorProto]:
    """Google's own types mean the same everywhere, so this process's copies will do."""
    with suppress(KeyError, TypeError):
        if type_name.startswith("google."):
            return [_local(DEFAULT_POOL.FindMessageTypeByName(type_name).file.name)]
    return []


def _add(pool: DescriptorPool, files: Mapping[str, FileDescriptorProto]) -> dict[str, str]:
    """Returns why each file that could not be added could not.

    An import that is missing is left out. That harms no file that needs it only for options.
    """
    complete, problems = _with_local_imports(files), {}
    imports = {name: file.dependency for name, file in complete.items()}
    try:
        order = list(TopologicalSorter(imports).static_order())
    except CycleError:
        return dict.fromkeys(files, "the files import each other")
    for name in order:
        if name in complete and not _has(pool, name):
            missing = [other for other in imports[name] if not _has(pool, other)]
            try:
                pool.Add(_without(complete[name], missing))
            except (TypeError, ValueError) as error:
                problems[name] = f"{name} needs {', '.join(missing)}" if missing else str(error)
    return problems


def _with_local_imports(files: Mapping[str, FileDescriptorProto]) -> dict[str, FileDescriptorProto]:
    """Imports that were left out are taken from this process, which has the well-known types."""
    complete, pending = dict(files), list(files.values())
    while pending:
        for name in set(pending.pop().dependency) - complete.keys():
            if _has(DEFAULT_POOL, name):
                complete[name] = _local(name)
                pending.append(complete[name])
    return complete


def _without(file: FileDescriptorProto, imports: list[str]) -> FileDescriptorProto:
    if not imports:
        return file
    kept = [name for name in file.dependency if name not in imports]
    public = {name for at, name in enumerate(file.dependency) if at in file.public_dependency}
    copy = FileDescriptorProto.FromString(file.SerializeToString())
    copy.dependency[:], copy.weak_dependency[:] = kept, []
    copy.public_dependency[:] = [at for at, name in enumerate(kept) if name in public]
    return copy


def _local(name: str) -> FileDescriptorProto:
    return FileDescriptorProto.FromString(DEFAULT_POOL.FindFileByName(name).serialized_pb)


def _has(pool: DescriptorPool, name: str) -> bool:
    try:
        pool.FindFileByName(name)
    except KeyError:
        return False
    return True
