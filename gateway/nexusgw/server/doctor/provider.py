"""The check of the identity provider."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Code, Report, ok
from nexusgw.server.gateway import Gateway

PROVIDER_UNREADABLE = Code(
    "PROVIDER_UNREADABLE", "warning", "Mend the identity provider, or the way to it."
)
GRANT_UNUSED = Code("GRANT_UNUSED", "warning", "Create the endpoint, or correct the grant.")


async def identity_provider(gateway: Gateway) -> AsyncIterator[Report]:
    if gateway.jwts is None:
        return
    provider = gateway.jwts.provider
    await provider.refresh()
    if provider.trouble is not None:
        effect = "Its cached keys serve." if provider.keys else "Every JWT gets a 503."
        yield Report(PROVIDER_UNREADABLE, f"{provider.trouble} {effect}")
    else:
        yield ok(f"{provider.settings.issuer} publishes its signing keys.")
    named = {allowed.split("/")[0] for grant in provider.settings.grants for allowed in grant.allow}
    for name in sorted(named - {"*"}):
        if (endpoint := await gateway.registry.find(name)) is None or endpoint.deleted:
            message = f"auth.oidc.grants names the endpoint {name!r}, and there is none."
            yield Report(GRANT_UNUSED, message)
