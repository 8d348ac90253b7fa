"""Pausing and resuming operations, for the API and the console alike."""

import asyncio
from contextlib import suppress

from nexusrpc import HandlerError

from nexusgw.base.policy import patterns_for
from nexusgw.protocol.errors import conflict, not_found, quoted, unknown_name
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.gateway import Gateway

_ALL = ("*", "*/*")
_DESCRIBE_SECONDS = 2


async def pause(gateway: Gateway, name: str, pattern: str, actor: str) -> Endpoint:
    """A mistyped name is refused, since its author would believe that calls had stopped."""
    await gateway.registry.refresh()
    endpoint = await gateway.registry.resolve(name)
    if pattern not in _ALL:
        await _require_match(gateway, endpoint, pattern)
    return await gateway.registry.set_paused(endpoint, {*endpoint.paused, pattern}, actor)


async def resume(gateway: Gateway, name: str, pattern: str, actor: str) -> Endpoint:
    """It also lifts every pause within the pattern."""
    await gateway.registry.refresh()
    endpoint = await gateway.registry.resolve(name)
    left = [paused for paused in endpoint.paused if not _covers(pattern, paused)]
    if wider := next((paused for paused in left if _covers(paused, pattern)), None):
        raise conflict(f"{quoted(pattern)} is paused as part of {quoted(wider)}. Resume that.")
    if left and len(left) == len(endpoint.paused):
        raise conflict(f"{quoted(pattern)} is not paused. These are: {', '.join(left)}.")
    resumed = await gateway.registry.set_paused(endpoint, left, actor)
    gateway.engine.lines.wake.set()
    return resumed


def _covers(wider: str, pattern: str) -> bool:
    service, _, operation = pattern.partition("/")
    return wider in patterns_for(service, operation)


async def _require_match(gateway: Gateway, endpoint: Endpoint, pattern: str) -> None:
    """As far as its target says. One that is down must still be possible to pause."""
    if pattern.startswith("*/"):
        raise not_found("Name the service too, as in payments/charge or payments/*.")
    names: list[str] = []
    with suppress(HandlerError, TimeoutError):
        async with asyncio.timeout(_DESCRIBE_SECONDS):
            signatures = await gateway.targets.of(endpoint).describe()
        names = [f"{signature.service}/{signature.operation}" for signature in signatures]
    if names and not any(_covers(pattern, name) for name in names):
        raise unknown_name("operation", pattern, names)
