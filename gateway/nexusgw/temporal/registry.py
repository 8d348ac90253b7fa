"""Making Temporal's registry point at this gateway's endpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from temporalio.api.nexus.v1 import Endpoint as TemporalEndpoint
from temporalio.api.nexus.v1 import EndpointSpec as TemporalSpec
from temporalio.api.operatorservice import v1 as api
from temporalio.client import Client
from yarl import URL

from nexusgw.registry.endpoints import Endpoint


@dataclass(frozen=True, slots=True)
class SyncStep:
    endpoint: Endpoint
    action: Literal["create", "update", "none", "conflict"]
    url: URL
    """It may hold a credential."""
    existing: TemporalEndpoint | None = None
    reason: str = ""


def services_url(gateway_url: str, endpoint: Endpoint) -> URL:
    """It holds the ID, so that a rename here breaks nothing there."""
    return URL(f"{gateway_url}/nexus/endpoints/{endpoint.id}/services")


async def read_registry(client: Client) -> list[TemporalEndpoint]:
    found: list[TemporalEndpoint] = []
    request = api.ListNexusEndpointsRequest(page_size=1000)
    while True:
        page = await client.operator_service.list_nexus_endpoints(request, retry=True)
        found.extend(page.endpoints)
        if not page.next_page_token:
            return found
        request.next_page_token = page.next_page_token


def plan(
    endpoint: Endpoint,
    theirs: Sequence[TemporalEndpoint],
    gateway_url: str,
    *,
    secret: str | None = None,
    take_over: bool = False,
) -> SyncStep:
    """With `take_over`, an endpoint of the same name that points elsewhere is repointed."""
    url = services_url(gateway_url, endpoint)
    path = f"/nexus/endpoints/{endpoint.id}/services"
    # Other people's URLs are not parsed: Temporal accepts some that Python does not.
    linked = [t for t in theirs if path in t.spec.target.external.url]
    namesake = next((t for t in theirs if t.spec.name == endpoint.name), None)
    existing = namesake if namesake in linked else next(iter(linked), None)
    # Temporal accepts a rename to a name in use, after which callers reach either endpoint.
    if namesake is not None and namesake is not existing and not take_over:
        reason = "Temporal has another endpoint of this name. Rename one, or pass --take-over."
        return SyncStep(endpoint, "conflict", url, namesake, reason)

    if secret is not None:
        url = url.with_user("temporal").with_password(secret)
    elif existing is not None:
        old = URL(existing.spec.target.external.url)
        url = url.with_user(old.user).with_password(old.password)
    existing = namesake or existing
    if existing is None:
        return SyncStep(endpoint, "create", url)
    current = existing.spec.name == endpoint.name and points_at(existing, url)
    return SyncStep(endpoint, "none" if current else "update", url, existing)


def points_at(theirs: TemporalEndpoint, url: URL) -> bool:
    return theirs.spec.target.external.url.rstrip("/") == str(url)


async def apply(client: Client, step: SyncStep) -> None:
    spec = TemporalSpec()
    if step.existing is not None:
        spec.CopyFrom(step.existing.spec)
    spec.name = step.endpoint.name
    spec.target.external.url = str(step.url)
    if step.action == "create":
        await client.operator_service.create_nexus_endpoint(
            api.CreateNexusEndpointRequest(spec=spec)
        )
    elif step.action == "update" and (old := step.existing) is not None:
        request = api.UpdateNexusEndpointRequest(id=old.id, version=old.version, spec=spec)
        await client.operator_service.update_nexus_endpoint(request)
