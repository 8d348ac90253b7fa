"""The check of the identity provider."""

from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor import findings
from nexusgw.server.gateway import Gateway


async def identity_provider(gateway: Gateway) -> AsyncIterator[Report]:
    if gateway.jwts is None:
        return
    provider = gateway.jwts.provider
    await provider.refresh()
    if provider.trouble is not None:
        effect = (
            "The signing keys read earlier still work."
            if provider.keys
            else "Every JWT gets a 503."
        )
        yield Report(findings.PROVIDER_UNREADABLE, f"{provider.trouble} {effect}")
    else:
        yield ok(f"{provider.settings.issuer} publishes its signing keys.")
    named = {allowed.split("/")[0] for grant in provider.settings.grants for allowed in grant.allow}
    for name in sorted(named - {"*"}):
        if (endpoint := await gateway.registry.find(name)) is None or endpoint.deleted:
            message = f"auth.oidc.grants names the endpoint {name!r}, and there is none."
            yield Report(findings.GRANT_UNUSED, message)
