"""From an endpoint to the target that serves it."""

from collections.abc import Mapping

from yarl import URL

from nexusgw.base.settings import Secret, Settings, SetupError
from nexusgw.ledger.records import Operation, Route
from nexusgw.outbound.client import OutboundClient
from nexusgw.protocol.allow import is_loopback
from nexusgw.protocol.errors import bad_request
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.registry import Registry
from nexusgw.registry.targets import (
    GrpcSpec,
    HttpSpec,
    NexusSpec,
    PythonSpec,
    TargetSpec,
    WorkflowSpec,
)
from nexusgw.targets.nexus import NexusTarget
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.target import Target
from nexusgw.targets.workflow import WorkflowTarget
from nexusgw.temporal.connection import Temporal
from nexusgw.temporal.workflows import Workflows


class Targets:
    def __init__(
        self,
        settings: Settings,
        registry: Registry,
        python: PythonTarget,
        temporal: Temporal,
        outbound: OutboundClient,
    ) -> None:
        self._settings = settings
        self._registry = registry
        self._python = python
        self._temporal = temporal
        self._outbound = outbound
        self._built: dict[str, tuple[Endpoint, Target]] = {}

    def of(self, endpoint: Endpoint) -> Target:
        """A target keeps its connections and descriptors until its declaration changes."""
        if endpoint.built_in:
            return self._python
        seen, target = self._built.get(endpoint.id, (None, None))
        if seen is not None and target is not None:
            if endpoint.version <= seen.version:
                return target
            if endpoint.target != seen.target:
                target.retire()
                target = None
        target = target or self._build(endpoint.target)
        self._built[endpoint.id] = endpoint, target
        return target

    async def behind(self, operation: Operation) -> Target:
        return self.of(await self.endpoint_of(operation.route))

    async def endpoint_of(self, route: Route) -> Endpoint:
        endpoint = await self._registry.find(route.endpoint_id)
        assert endpoint is not None, "a deleted endpoint keeps its row"
        return endpoint

    def namespaces_without_inbox(self) -> list[tuple[Workflows, str]]:
        """Where workflows run that report their endings to nobody, each with a way to ask there."""
        found: dict[tuple[Secret | None, str], Workflows] = {}
        for endpoint in self._registry.all() if self._temporal.configured else ():
            if self._settings.has_inbox(polled=endpoint.poll is not None):
                continue
            own, spec = self._temporal.namespace, endpoint.target
            if isinstance(spec, PythonSpec):
                found[None, own] = self._python.workflows
            elif isinstance(spec, WorkflowSpec):
                for declared in spec.operations.values():
                    workflows = Workflows(self._temporal, spec.credential)
                    found[spec.credential, declared.namespace or own] = workflows
        return [(workflows, namespace) for (_, namespace), workflows in found.items()]

    async def vet(self, spec: TargetSpec) -> TargetSpec:
        """Refuse a declaration that cannot work, while its author is there to hear of it.

        Returns it as it is to be stored.
        """
        match spec:
            case PythonSpec():
                return spec
            case WorkflowSpec() if not self._temporal.configured:
                raise bad_request("A workflow target needs Temporal. Start with --temporal.")
            case NexusSpec() | HttpSpec() if self._is_this_gateway(URL(spec.url)):
                raise bad_request("The target's URL is this gateway's own, which makes a loop.")
            case NexusSpec() | HttpSpec():
                self._outbound.check(spec.url, "target's URL")
            case GrpcSpec() if not self._outbound.allows(URL(f"grpc://{spec.address}")):
                raise bad_request(f"Add grpc://{spec.address} to outbound.allow first.")
        secrets = [spec.credential, *spec.headers.set.values()]
        if isinstance(spec, HttpSpec) and spec.oauth is not None:
            self._outbound.check(spec.oauth.token_url, "token_url")
            secrets.append(spec.oauth.client_secret)
        try:
            for secret in secrets:
                if isinstance(secret, Secret):
                    secret.read()
        except SetupError as error:
            raise bad_request(f"{error} It is read where the gateway runs.") from None
        if isinstance(spec, HttpSpec):
            from nexusgw.targets.http.documents import with_document

            spec = await with_document(spec, self._outbound)
        await self.left_out_of(spec)  # That builds the target, and reads its document.
        return spec

    async def left_out_of(self, spec: TargetSpec) -> Mapping[str, str]:
        return await self._build(spec).left_out()

    def close(self) -> None:
        for _, target in self._built.values():
            target.retire()

    def _build(self, spec: TargetSpec) -> Target:
        match spec:
            case PythonSpec():
                return self._python.app_only()
            case WorkflowSpec():
                return WorkflowTarget(spec, self._temporal)
            case NexusSpec():
                return NexusTarget(spec, self._outbound, self._temporal)
            case HttpSpec():
                from nexusgw.targets.http.target import HttpTarget  # jsonschema is slow to load.

                return HttpTarget(spec, self._outbound, self._settings)
            case GrpcSpec():
                from nexusgw.targets.grpc.target import GrpcTarget  # grpcio takes 10 MB to load.

                return GrpcTarget(spec, self._outbound)

    def _is_this_gateway(self, url: URL) -> bool:
        """Under a name that is not known here, the `Via` header catches the loop."""
        public = URL(self._settings.url)
        return (is_loopback(url.host or "") and url.port == self._settings.port) or (
            (url.host, url.port) == (public.host, public.port)
            and url.path.startswith(f"{public.path.rstrip('/')}/nexus/")
        )
