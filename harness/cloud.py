"""A stand-in for Temporal Cloud's frontend: a gRPC proxy to a local server.

It speaks TLS, demands an API key or a client certificate, and refuses the operator service and
the listing of namespaces. It also grants no eager workflow start, which a server is free to refuse.
"""

from contextlib import asynccontextmanager

import grpc
import trustme
from temporalio.api.workflowservice.v1 import StartWorkflowExecutionRequest

API_KEY = "the-cloud-key"


class _Forwarding(grpc.GenericRpcHandler):
    def __init__(self, channel, needs_key):
        self._channel, self._needs_key = channel, needs_key

    def service(self, details):
        async def forward(request, context):
            method, sent = details.method, dict(details.invocation_metadata)
            if self._needs_key and sent.get("authorization") != f"Bearer {API_KEY}":
                await context.abort(grpc.StatusCode.UNAUTHENTICATED, "An API key is needed.")
            if "OperatorService" in method or method.endswith("/ListNamespaces"):
                await context.abort(grpc.StatusCode.PERMISSION_DENIED, "Request unauthorized.")
            if method.endswith("/StartWorkflowExecution"):
                start = StartWorkflowExecutionRequest.FromString(request)
                start.request_eager_execution = False
                request = start.SerializeToString()
            metadata = [(k, v) for k, v in sent.items() if k not in ("authorization", "user-agent")]
            call = self._channel.unary_unary(method)
            try:
                return await call(request, metadata=metadata, timeout=context.time_remaining())
            except grpc.aio.AioRpcError as error:
                await context.abort(error.code(), error.details(), tuple(error.trailing_metadata()))

        return grpc.unary_unary_rpc_method_handler(forward)


@asynccontextmanager
async def cloud_in_front_of(address, folder, credential):
    """Gives its address, and the SDK's variables for a `credential` of `key` or `certificate`."""
    authority, by_key = trustme.CA(), credential == "key"
    ours, theirs = authority.issue_cert("127.0.0.1"), authority.issue_cert("gateway.test")
    files = {"SERVER_CA_CERT": authority.cert_pem}
    if not by_key:
        files |= {"CLIENT_CERT": theirs.cert_chain_pems[0], "CLIENT_KEY": theirs.private_key_pem}
    variables = {"TEMPORAL_API_KEY": API_KEY} if by_key else {}
    for name, pem in files.items():
        pem.write_to_path(folder / name)
        variables[f"TEMPORAL_TLS_{name}_PATH"] = str(folder / name)
    tls = grpc.ssl_server_credentials(
        [(ours.private_key_pem.bytes(), ours.cert_chain_pems[0].bytes())],
        root_certificates=None if by_key else authority.cert_pem.bytes(),
        require_client_auth=not by_key,
    )
    async with grpc.aio.insecure_channel(address) as channel:
        server = grpc.aio.server(handlers=[_Forwarding(channel, by_key)])
        port = server.add_secure_port("127.0.0.1:0", tls)
        await server.start()
        try:
            yield f"127.0.0.1:{port}", variables
        finally:
            await server.stop(None)
