"""What an endpoint's policies and pauses come to for each of its operations."""

from typing import NamedTuple

from nexusgw.base.policy import Policies, patterns_for, policy_for
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Route, Terms
from nexusgw.registry.endpoints import Endpoint
from nexusgw.targets.targets import Targets

_REMEMBERED = 4096


class Routing(NamedTuple):
    route: Route
    terms: Terms
    limits: LineLimits


class Routes:
    def __init__(self, targets: Targets, policies: Policies) -> None:
        """`policies` are those of the built-in endpoint."""
        self._targets = targets
        self._policies = policies
        self._known: dict[tuple[object, ...], Routing] = {}

    def to(
        self, endpoint: Endpoint, service: str, name: str, called_as: str | None = None
    ) -> Routing:
        key = (endpoint.id, endpoint.version, service, name, called_as)
        if (known := self._known.get(key)) is None:
            if len(self._known) >= _REMEMBERED:  # Callers can invent names.
                self._known.clear()
            policies = self._policies if endpoint.built_in else endpoint.policies
            known = self._known[key] = Routing(
                Route(endpoint.id, endpoint.name, service, name, called_as),
                Terms.of(policy_for(policies, service, name)),
                LineLimits.of(endpoint.id, patterns_for(service, name), policies, endpoint.paused),
            )
        return known

    async def limits_of(self, route: Route) -> LineLimits:
        """As they stand now. Unlike its terms, they reach an operation that is already open."""
        endpoint = await self._targets.endpoint_of(route)
        return self.to(endpoint, route.service, route.operation).limits
