"""Sending requests to a REST service, with its credential only to its own origin."""

from collections.abc import Mapping
from dataclasses import replace

from nexusrpc import HandlerError

from nexusgw.base.sections import Secret
from nexusgw.outbound.client import OutboundClient, Reply, Unreachable
from nexusgw.outbound.credentials import authorization
from nexusgw.outbound.oauth import AccessTokens
from nexusgw.outbound.urls import parse_url
from nexusgw.protocol import limits
from nexusgw.protocol.content import Content
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.forwarding import forwarded
from nexusgw.targets.http.resources import NO_BODY

_ACCEPT = "application/json, */*;q=0.5"
# Frameworks obey these, so they would take the gateway's credential to an undeclared route.
_REROUTING = frozenset(
    {"x-http-method-override", "x-http-method", "x-method-override"}
    | {"x-original-url", "x-rewrite-url"}
)


class RestService:
    def __init__(self, spec: HttpSpec, outbound: OutboundClient) -> None:
        self._spec = spec
        self._outbound = outbound
        self._tokens = AccessTokens(outbound, **dict(spec.oauth)) if spec.oauth else None

    async def send(
        self,
        method: str,
        url: str,
        content: Content = NO_BODY,
        *,
        timeout: float,
        theirs: Mapping[str, str],
        idempotency_key: str | None = None,
    ) -> Reply:
        """`theirs` are the caller's headers. Raises `Unreachable`, which says if it was sent."""
        headers = {"accept": _ACCEPT}
        if content.type is not None:
            headers["content-type"] = content.type
        if idempotency_key is not None:
            headers["idempotency-key"] = idempotency_key
        for is_last in (False, True):
            granted = await self.headers_for(url, theirs)
            reply = await self._outbound.request(
                method,
                url,
                headers | granted,
                content.data,
                timeout=timeout,
                reply_bytes=limits.BODY_BYTES,
            )
            if reply.status != 401 or not (self._tokens and granted) or is_last:
                break
            self._tokens.forget(granted["authorization"])  # It may have been revoked.
        return reply if 200 <= reply.status < 300 else self._without_secrets(reply, granted)

    async def headers_for(self, url: str, theirs: Mapping[str, str]) -> dict[str, str]:
        if not self._is_own(url):
            return {}
        theirs = {name: value for name, value in theirs.items() if name not in _REROUTING}
        try:
            passed = forwarded(theirs, self._spec.headers)
            if self._tokens is not None:
                return passed | {"authorization": await self._tokens.authorization()}
            return passed | authorization(self._spec.credential)
        except HandlerError as error:
            raise Unreachable(error.message.rstrip(".")) from None

    def _without_secrets(self, reply: Reply, sent: Mapping[str, str]) -> Reply:
        """A service may quote the header that it refuses, and its error goes to the caller."""
        names = [name for name, v in self._spec.headers.set.items() if isinstance(v, Secret)]
        body = reply.body
        for name in sent.keys() & {"authorization", *names}:
            body = body.replace(sent[name].removeprefix("Bearer ").encode(), b"***")
        return replace(reply, body=body)

    def _is_own(self, url: str) -> bool:
        if url.startswith(f"{self._spec.url}/"):
            return True
        ours, theirs = parse_url(self._spec.url), parse_url(url)
        return bool(ours and theirs) and all(
            getattr(ours, part) == getattr(theirs, part) for part in ("scheme", "raw_host", "port")
        )
