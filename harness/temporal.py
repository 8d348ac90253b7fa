"""A Temporal cluster: one started here, or the operator's own."""

import os
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import pytest
from google.protobuf.duration_pb2 import Duration
from temporalio.api.nexus.v1 import EndpointSpec
from temporalio.api.operatorservice import v1 as operator
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.service import RPCError
from yarl import URL

from harness.children import Child
from harness.names import free_port, unique
from harness.waiting import eventually
from nexusgw.temporal.dev_server import HANDLERS, DevServer, find_temporal

# A new endpoint is seen at once, and one test's retryable errors do not block the next test.
_FOR_TESTS = {
    "system.refreshNexusEndpointsMinWait": "10ms",
    "history.outboundQueue.circuitBreakerSettings": {"Timeout": "1s"},
}
# Its one connection would spend most of its time on syncs, and only a power cut needs those.
_NO_SYNC = ["--sqlite-pragma=journal_mode=wal", "--sqlite-pragma=synchronous=off"]

both_routes = pytest.mark.parametrize(
    "cluster",
    ["url", pytest.param("polled", marks=pytest.mark.slow)],
    indirect=True,
    scope="module",
)


class TemporalServer(Child):
    """It keeps its data in `folder`, so it can be killed and started again."""

    @classmethod
    async def create(cls, folder, config=None, *, persistent=True, bare=False):
        """`config` changes the dynamic config of `nexusgw dev`, which a `bare` server lacks."""
        dev = DevServer(free_port(10), folder)
        settings = ({} if bare else dev.dynamic_config() | _FOR_TESTS) | (config or {})
        options = dev.options({name: v for name, v in settings.items() if v is not None})
        if persistent:
            options += _NO_SYNC
        else:
            options = [option for option in options if not option.startswith("--db-filename")]
        command = [await find_temporal(), "server", "start-dev", "--headless", f"--port={dev.port}"]
        server = cls([*command, "--ip=127.0.0.1", *options], folder / "temporal.log")
        server.address, server.http_url = dev.address, f"http://127.0.0.1:{dev.http_port}"
        return server

    async def ready(self):
        return await _has_namespace(self.address, HANDLERS)


@dataclass
class Cluster:
    """Two namespaces under random names, each with a client."""

    address: str
    http_url: str
    callers: Client
    handlers: Client
    polled: bool = False
    """Whether gateways take its calls from a task queue, and not at a URL."""

    @property
    def settings(self):
        """What a gateway needs in order to use this cluster."""
        settings = {"temporal": self.address, "namespace": self.handlers.namespace}
        if self.polled:
            return settings | {"poll": unique("nexus")}
        template = f"{self.http_url}/namespaces/{{namespace}}/nexus/callback"
        return settings | {"temporal_callback_url": template}

    @asynccontextmanager
    async def endpoint_for(self, gateway, name="main"):
        """An entry for a gateway's endpoint, which is given a queue if this route needs one."""
        view = (await gateway.get(path := f"/admin/endpoints/{name}")).json
        if self.polled and "poll" not in view:
            spec = {field: view[field] for field in ("name", "version", "target", "policies")}
            view = (await gateway.request("PUT", path, spec | {"poll": unique("nexus")})).json
        url = None if "poll" in view else gateway.url + URL(view["url"]).path
        async with self.endpoint(url=url, task_queue=view.get("poll")) as endpoint:
            yield endpoint

    @asynccontextmanager
    async def endpoint(self, *, url=None, task_queue=None):
        """An entry in Temporal's registry, for an outside URL or for a worker of `handlers`."""
        spec, service = EndpointSpec(name=unique("test")), self.callers.operator_service
        if url is not None:
            spec.target.external.url = url
        else:
            spec.target.worker.namespace = self.handlers.namespace
            spec.target.worker.task_queue = task_queue
        # Temporal closes idle and old connections. Without `retry`, the next call can fail.
        created = await service.create_nexus_endpoint(
            operator.CreateNexusEndpointRequest(spec=spec), retry=True
        )
        try:
            yield created.endpoint
        finally:
            with suppress(RPCError):
                await service.delete_nexus_endpoint(
                    operator.DeleteNexusEndpointRequest(id=created.endpoint.id, version=1),
                    retry=True,
                )

    def own_route(self, endpoint):
        """Temporal's own HTTP route to the services of a worker endpoint."""
        return f"{self.http_url}/nexus/endpoints/{endpoint.id}/services"


async def new_cluster(address, http_url, *, polled=False):
    clients = []
    for role in ("callers", "handlers"):
        client = await Client.connect(address, namespace=unique(f"nexusgw-test-{role}"))
        await client.workflow_service.register_namespace(
            api.RegisterNamespaceRequest(
                namespace=client.namespace,
                workflow_execution_retention_period=Duration(seconds=86400),
            )
        )
        clients.append(client)
    for client in clients:
        await eventually(lambda client=client: _has_namespace(address, client.namespace))
    return Cluster(address, http_url, *clients, polled)


@asynccontextmanager
async def shared_cluster(folder, config=None):
    """For tests that neither stop Temporal nor need `config`, which the operator's own lacks."""
    if address := os.getenv("TEST_TEMPORAL_ADDRESS"):
        default_url = f"http://{address.rpartition(':')[0]}:7243"
        cluster = await new_cluster(address, os.getenv("TEST_TEMPORAL_HTTP_URL", default_url))
        try:
            yield cluster
        finally:
            for client in (cluster.callers, cluster.handlers):
                request = operator.DeleteNamespaceRequest(namespace=client.namespace)
                await client.operator_service.delete_namespace(request, retry=True)
    else:
        async with await TemporalServer.create(folder, config, persistent=False) as server:
            yield await new_cluster(server.address, server.http_url)


async def _has_namespace(address, namespace):
    try:
        client = await Client.connect(address, namespace=namespace)
        await client.count_workflows()
    except (RPCError, RuntimeError):
        return False
    return True
