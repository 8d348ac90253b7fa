"""A gRPC server: gRPC's own health and reflection services, and a bank."""

from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

import grpc
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_tools import protoc

from harness.names import free_port


class Bank:
    """Its types are in a pool of their own, so the gateway cannot know them but by asking."""

    def __init__(self, folder):
        self.descriptor_set, self.orders = folder / "bank.binpb", []
        includes = [f"-I{Path(__file__).parent}", f"-I{files('grpc_tools') / '_proto'}"]
        output = ["--include_imports", "--include_source_info", f"-o{self.descriptor_set}"]
        assert protoc.main(["protoc", *includes, *output, "bank.proto"]) == 0

        self.pool = descriptor_pool.DescriptorPool()
        self.pool.AddSerializedFile(health_pb2.DESCRIPTOR.serialized_pb)
        for file in descriptor_pb2.FileDescriptorSet.FromString(
            self.descriptor_set.read_bytes()
        ).file:
            self.pool.Add(file)
        self.Order, self.Receipt, self.Shortfall = (
            message_factory.GetMessageClass(self.pool.FindMessageTypeByName(f"bank.v1.{name}"))
            for name in ("Order", "Receipt", "Shortfall")
        )

    async def transfer(self, order, context):
        self.orders.append(order)
        if size := dict(context.invocation_metadata()).get("x-trailer-bytes"):
            context.set_trailing_metadata([("audit", "x" * int(size))])
        if sign := dict(context.invocation_metadata()).get("x-throttle"):
            detail = any_pb2.Any()
            detail.Pack(error_details_pb2.RetryInfo())
            status = status_pb2.Status(details=[detail]).SerializeToString()
            signs = {
                "detail": [("grpc-status-details-bin", status)],
                "trailer": [("grpc-retry-pushback-ms", "1000")],
                "text": [],
            }
            trailers = tuple(signs[sign])
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Slow down", trailers)
        if order.fail_with:
            details = [
                any_pb2.Any(),
                any_pb2.Any(),
                any_pb2.Any(type_url="x/y.Z", value=b"\x08\x01"),
            ]
            details[0].Pack(self.Shortfall(missing_cents=5))
            details[1].Pack(error_details_pb2.ErrorInfo(reason="NO_FUNDS"))
            trailers = [
                ("grpc-status-details-bin", status_pb2.Status(details=details).SerializeToString())
            ]
            await context.abort(grpc.StatusCode[order.fail_with], "Not today", tuple(trailers))
        return self.Receipt(
            amount_cents=order.amount_cents,
            due=order.due,
            metadata={
                k: v if isinstance(v, str) else v.hex() for k, v in context.invocation_metadata()
            },
            seconds_left=context.time_remaining(),
            peer=context.peer(),
            padding=bytes(order.padding),
        )

    @asynccontextmanager
    async def serving(self, *, port=None, reflects=True, credentials=None):
        server, address = grpc.aio.server(), f"127.0.0.1:{port or free_port()}"
        transfer = grpc.unary_unary_rpc_method_handler(
            self.transfer, self.Order.FromString, self.Receipt.SerializeToString
        )
        handlers = grpc.method_handlers_generic_handler("bank.v1.Bank", {"Transfer": transfer})
        server.add_generic_rpc_handlers([handlers])
        health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
        if reflects:
            names = ["bank.v1.Bank", health.SERVICE_NAME]
            reflection.enable_server_reflection(names, server, self.pool)
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
        await server.start()
        try:
            yield address
        finally:
            await server.stop(0)
