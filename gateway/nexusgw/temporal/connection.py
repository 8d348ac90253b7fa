"""The connection to Temporal. It is made on first use, so the gateway starts without it."""

import asyncio
import os
import socket
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from importlib.metadata import version
from typing import Self

from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client, Interceptor
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode, ServiceClient

from nexusgw.base.settings import Settings, SetupError
from nexusgw.protocol.errors import not_implemented, unavailable

RPC_TIMEOUT = timedelta(seconds=5)
LONG_POLL_TIMEOUT = timedelta(seconds=70)  # Temporal answers within a minute, if only emptily.

_Type = HandlerErrorType
# As on a worker. Any other status is INTERNAL and retryable, a refused credential included.
_RPC_ERRORS: dict[RPCStatusCode, tuple[HandlerErrorType, bool | None]] = {
    RPCStatusCode.INVALID_ARGUMENT: (_Type.BAD_REQUEST, None),
    RPCStatusCode.ALREADY_EXISTS: (_Type.INTERNAL, False),
    RPCStatusCode.FAILED_PRECONDITION: (_Type.INTERNAL, False),
    RPCStatusCode.OUT_OF_RANGE: (_Type.INTERNAL, False),
    RPCStatusCode.ABORTED: (_Type.UNAVAILABLE, None),
    RPCStatusCode.UNAVAILABLE: (_Type.UNAVAILABLE, None),
    RPCStatusCode.NOT_FOUND: (_Type.NOT_FOUND, None),
    RPCStatusCode.RESOURCE_EXHAUSTED: (_Type.RESOURCE_EXHAUSTED, None),
    RPCStatusCode.UNIMPLEMENTED: (_Type.NOT_IMPLEMENTED, None),
    RPCStatusCode.DEADLINE_EXCEEDED: (_Type.UPSTREAM_TIMEOUT, None),
}


def handler_error_for(error: RPCError) -> HandlerError:
    kind, retryable = _RPC_ERRORS.get(error.status, (_Type.INTERNAL, None))
    return HandlerError(error.message, type=kind, retryable_override=retryable)


class Temporal:
    def __init__(self, client: Client | None, build: str) -> None:
        self.configured = client is not None
        self.namespace = client.namespace if client else "default"
        self.build = build
        self._client = client
        self._connected = False

    @classmethod
    async def configure(
        cls, settings: Settings, converter: DataConverter, interceptors: Sequence[Interceptor] = ()
    ) -> Self:
        build = settings.build or f"nexusgw-{version('nexusgw')}"
        if settings.temporal is None:
            return cls(None, build)
        try:
            options = ClientConfig.load_client_connect_config()  # TLS and API keys.
            options["target_host"] = settings.temporal
            options["namespace"] = settings.namespace or options.get("namespace") or "default"
            client = await Client.connect(
                **options,
                data_converter=converter,
                interceptors=interceptors,
                identity=f"nexusgw:{os.getpid()}@{socket.gethostname()}",
                lazy=True,
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise SetupError(f"Bad Temporal configuration: {error}.") from None
        return cls(client, build)

    @property
    def client(self) -> Client:
        """It may not have connected yet."""
        if self._client is None:
            raise not_implemented("This needs Temporal. Start the gateway with --temporal.")
        return self._client

    async def connected(self) -> Client:
        if not self._connected:
            await self.ping()
        return self.client

    async def for_workers(self) -> Client:
        """A connection of their own: the SDK gives no worker a client that connects lazily."""
        client = await self.connected()
        try:
            service = await ServiceClient.connect(replace(client.service_client.config, lazy=False))
        except RuntimeError as error:
            raise unavailable("Temporal is unavailable. Try again.") from error
        config = client.config()
        config["service_client"] = service
        return Client(**config)

    async def ping(self) -> None:
        """Raise unless Temporal answers and has the namespace."""
        request = DescribeNamespaceRequest(namespace=self.namespace)
        try:
            async with asyncio.timeout(RPC_TIMEOUT.total_seconds()):
                await self.client.workflow_service.describe_namespace(request)
        except (RPCError, RuntimeError, ValueError, TimeoutError) as error:
            if isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND:
                raise NamespaceMissing(self.namespace) from None
            raise unavailable("Temporal is unavailable. Try again.") from error
        self._connected = True


class NamespaceMissing(HandlerError):
    def __init__(self, namespace: str) -> None:
        super().__init__(f"Temporal has no namespace {namespace!r}.", type=_Type.UNAVAILABLE)
