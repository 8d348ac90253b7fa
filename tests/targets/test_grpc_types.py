"""Types that a service's file does not import, and imports that its server cannot serve."""

from contextlib import asynccontextmanager
from importlib.resources import files

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_reflection.v1alpha import reflection, reflection_pb2, reflection_pb2_grpc
from grpc_tools import protoc

from harness.callers import failure_of
from harness.names import free_port

ECHO, PROTOBUF = "post.Post/Echo", "application/x-protobuf"
SOURCES = {
    "unserved.proto": """import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { bool checked = 50000; } message Secret {}""",
    "post.proto": """import "unserved.proto"; import "google/protobuf/any.proto";
        service Post { rpc Echo(Parcel) returns (Parcel); }
        message Parcel { map<string, google.protobuf.Any> items = 1;
            bool odd = 2 [(checked) = true]; }
    """,
    "safe.proto": 'import "unserved.proto"; service Safe { rpc Open(Secret) returns (Secret); }',
    "box.proto": 'import "google/protobuf/any.proto"; message Box { google.protobuf.Any in = 1; }',
    "book.proto": "message Book { string title = 1; }",
}
BOOK = {"@type": "type.googleapis.com/post.Book", "title": "Emma"}
BOXED = {"items": {"a": {"@type": "type.googleapis.com/post.Box", "in": BOOK}}}


class Forgetful(reflection.aio.ReflectionServicer):
    """As a Go server is, that was built without the package of an import."""

    async def ServerReflectionInfo(self, requests, context):
        async for reply in super().ServerReflectionInfo(requests, context):
            sent = reply.file_descriptor_response.file_descriptor_proto
            kept = [data for data in sent if not data.startswith(b"\n\x0eunserved.proto")]
            if sent and not kept:
                reply = reflection_pb2.ServerReflectionResponse(error_response={"error_code": 5})
            elif sent:
                sent[:] = kept
            yield reply


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder, pool = tmp_path_factory.mktemp("post"), descriptor_pool.DescriptorPool()
    for name, source in SOURCES.items():
        (folder / name).write_text(f'syntax = "proto3"; package post; {source}')
    includes = [f"-I{folder}", f"-I{files('grpc_tools') / '_proto'}", "--include_imports"]
    assert protoc.main(["protoc", *includes, f"-o{folder}/set", *SOURCES]) == 0
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file:
        pool.Add(file)
    return pool


def parcel_in(pool, data=b""):
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("post.Parcel"))
    return kind.FromString(data)


@asynccontextmanager
async def serving(pool):
    """An odd parcel is answered with a type that nobody knows, and a field that is not declared."""

    async def echo(data, context):
        if (parcel := parcel_in(pool, data)).odd:
            parcel.items["odd"].type_url = "type.googleapis.com/post.Unheard"
        return parcel.SerializeToString() + b"\xf8\x07\x01"

    server, address = grpc.aio.server(), f"127.0.0.1:{free_port()}"
    methods = {"Echo": grpc.unary_unary_rpc_method_handler(echo)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("post.Post", methods)])
    servicer = Forgetful(["post.Post", "post.Safe"], pool)
    reflection_pb2_grpc.add_ServerReflectionServicer_to_server(servicer, server)
    server.add_insecure_port(address)
    await server.start()
    try:
        yield {"type": "grpc", "address": address}
    finally:
        await server.stop(0)


@pytest.fixture
async def front(gateway, pool):
    async with serving(pool) as target:
        yield await gateway.declare(target)


async def test_a_missing_import_stops_only_the_service_that_needs_a_type_from_it(gateway, front):
    assert (await gateway.start(ECHO, {}, on=front)).status == 200
    refused = await gateway.start("post.Safe/Open", {}, on=front)
    assert (refused.status, "safe.proto needs unserved.proto" in refused.message) == (501, True)


async def test_the_types_in_a_request_are_found_by_reflection(gateway, front):
    assert (await gateway.start(ECHO, BOXED, on=front)).json == BOXED
    wait = {
        "items": {"a": {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "1s"}}
    }
    assert (await gateway.start(ECHO, wait, on=front)).json == wait
    refused = await gateway.start(ECHO, {"items": {"a": {"@type": "x/post.Unheard"}}}, on=front)
    assert (refused.status, "post.Unheard" in refused.message) == (400, True)


def boxed_book(pool):
    parcel, book = parcel_in(pool), parcel_in(pool).items["a"]
    book.type_url, book.value = BOOK["@type"], b"\n\x04Emma"
    parcel.items["a"].type_url = "type.googleapis.com/post.Box"
    parcel.items["a"].value = bytes([10, book.ByteSize()]) + book.SerializeToString()
    return parcel.SerializeToString()


async def test_the_types_in_a_reply_are_found_by_reflection(gateway, front, pool):
    headers = {"Content-Type": PROTOBUF, "Accept": "application/json"}
    assert (
        await gateway.start(ECHO, data=boxed_book(pool), on=front, headers=headers)
    ).json == BOXED


async def test_a_reader_is_told_to_come_back_while_reflection_is_down(gateway, pool):
    async with serving(pool) as target:
        sent = {"data": boxed_book(pool), "on": await gateway.declare(target), "id": "down"}
        first = await gateway.start(ECHO, headers={"Content-Type": PROTOBUF}, **sent)
    as_json = {"Content-Type": PROTOBUF, "Accept": "application/json"}
    later = await gateway.start(ECHO, headers=as_json, **sent)
    assert (later.status, "succeeded" in later.message, PROTOBUF in later.message) == (
        503,
        True,
        True,
    )
    assert (
        await gateway.start(ECHO, headers={"Content-Type": PROTOBUF}, **sent)
    ).body == first.body


async def test_a_success_with_no_json_form_is_kept_as_it_came(gateway, front, pool):
    told = await gateway.start(ECHO, {"odd": True}, on=front, id="odd")
    assert (told.status, told.headers["Content-Type"].startswith(PROTOBUF)) == (200, True)
    assert "binary protobuf" in told.headers["Nexusgw-Notice"]

    asked = await gateway.start(
        ECHO, {"odd": True}, on=front, id="odd", headers={"Accept": PROTOBUF}
    )
    assert (asked.body, "Nexusgw-Notice" in asked.headers) == (told.body, False)
    assert asked.body.endswith(b"\xf8\x07\x01")
    assert parcel_in(pool, asked.body).items["odd"].type_url.endswith("Unheard")


async def test_a_workflow_gets_json_or_is_told_where_its_result_is(
    gateway, front, cluster, callers
):
    async with cluster.endpoint(url=await gateway.services_url(front)) as endpoint:
        assert await callers.call(endpoint.spec.name, ECHO, BOXED) == BOXED
        error = await failure_of(await callers.start(endpoint.spec.name, ECHO, {"odd": True}))
    assert error.type == "ResultUndeliverable"
    assert (await gateway.result(error.details[0]["token"])).status == 200
