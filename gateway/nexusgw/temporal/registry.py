"""Making Temporal's registry point at this gateway's endpoints."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from temporalio.api.nexus.v1 import Endpoint as TemporalEndpoint
from temporalio.api.nexus.v1 import EndpointSpec as TemporalSpec
from temporalio.api.nexus.v1 import EndpointTarget
from temporalio.api.operatorservice import v1 as api
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode
from yarl import URL

from nexusgw.registry.endpoints import Endpoint


@dataclass(frozen=True, slots=True)
class SyncStep:
    endpoint: Endpoint
    action: Literal["create", "update", "none", "conflict", "manual"]
    target: EndpointTarget
    """A URL in it may hold a credential."""
    existing: TemporalEndpoint | None = None
    reason: str = ""

    @property
    def url(self) -> URL:
        """Empty for a polled endpoint."""
        return URL(self.target.external.url)


def services_url(gateway_url: str, endpoint: Endpoint) -> URL:
    """It holds the ID, so that a rename here breaks nothing there."""
    return URL(f"{gateway_url}/nexus/endpoints/{endpoint.id}/services")


async def read_registry(client: Client) -> list[TemporalEndpoint] | None:
    """None if the operator API is closed, as it is on Temporal Cloud."""
    found: list[TemporalEndpoint] = []
    request = api.ListNexusEndpointsRequest(page_size=1000)
    while True:
        try:
            page = await client.operator_service.list_nexus_endpoints(request, retry=True)
        except RPCError as error:
            if error.status in (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNIMPLEMENTED):
                return None
            raise
        found.extend(page.endpoints)
        if not page.next_page_token:
            return found
        request.next_page_token = page.next_page_token


def plan(
    endpoint: Endpoint,
    theirs: Sequence[TemporalEndpoint] | None,
    gateway_url: str,
    namespace: str,
    *,
    secret: str | None = None,
    take_over: bool = False,
) -> SyncStep:
    """With `take_over`, an endpoint of the same name that points elsewhere is repointed."""
    path = f"/nexus/endpoints/{endpoint.id}/services"
    # Other people's URLs are not parsed: Temporal accepts some that Python does not.
    linked = [t for t in theirs or () if path in t.spec.target.external.url]
    namesake = next((t for t in theirs or () if t.spec.name == endpoint.name), None)
    existing = namesake if namesake in linked else next(iter(linked), None)

    target = EndpointTarget()
    if endpoint.poll:
        target.worker.namespace, target.worker.task_queue = namespace, endpoint.poll
        # Whatever name Temporal has for the queue is the one that its callers use.
        if polled := next((t for t in theirs or () if t.spec.target == target), None):
            return SyncStep(endpoint, "none", target, polled)
    else:
        target.external.url = str(_with_key(services_url(gateway_url, endpoint), secret, existing))
    if theirs is None:
        return SyncStep(endpoint, "manual", target, reason=_by_hand(endpoint, namespace))

    # Temporal accepts a rename to a name in use, after which callers reach either endpoint.
    if namesake is not None and namesake is not existing and not take_over:
        reason = "Temporal has another endpoint of this name. Rename one, or pass --take-over."
        return SyncStep(endpoint, "conflict", target, namesake, reason)
    if (existing := namesake or existing) is None:
        return SyncStep(endpoint, "create", target)
    current = existing.spec.name == endpoint.name and points_at(existing, target)
    return SyncStep(endpoint, "none" if current else "update", target, existing)


def points_at(theirs: TemporalEndpoint, target: EndpointTarget) -> bool:
    found = theirs.spec.target
    return found.worker == target.worker and found.external.url.rstrip("/") == target.external.url


async def apply(client: Client, step: SyncStep) -> None:
    spec = TemporalSpec()
    if step.existing is not None:
        spec.CopyFrom(step.existing.spec)
    spec.name = step.endpoint.name
    spec.target.CopyFrom(step.target)
    if step.action == "create":
        await client.operator_service.create_nexus_endpoint(
            api.CreateNexusEndpointRequest(spec=spec)
        )
    elif step.action == "update" and (old := step.existing) is not None:
        request = api.UpdateNexusEndpointRequest(id=old.id, version=old.version, spec=spec)
        await client.operator_service.update_nexus_endpoint(request)


def _with_key(url: URL, secret: str | None, existing: TemporalEndpoint | None) -> URL:
    if secret is not None:
        return url.with_user("temporal").with_password(secret)
    old = URL(existing.spec.target.external.url if existing else "")
    return url.with_user(old.user).with_password(old.password)


def _by_hand(endpoint: Endpoint, namespace: str) -> str:
    closed = "Temporal's operator API is closed to the gateway."
    if not endpoint.poll:
        return f"{closed} Temporal Cloud calls only task queues: give this endpoint --poll QUEUE."
    flags = shlex.join(
        [
            "--name",
            endpoint.name,
            "--target-namespace",
            namespace,
            "--target-task-queue",
            endpoint.poll,
        ]
    )
    return (
        f"{closed} Unless an endpoint has this queue already, run on Temporal Cloud:\n"
        f"  tcld nexus endpoint create {flags} --allow-namespace CALLER_NAMESPACE\n"
        f"or on your own cluster:\n  temporal operator nexus endpoint create {flags}"
    )
