"""What an endpoint's policies and pauses come to for each of its operations."""

from typing import NamedTuple

from msgspec.structs import replace

from nexusgw.app.caller import Caller
from nexusgw.base.policy import ANY_CALLER, Policies, patterns_for, policy_for
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Route, Terms
from nexusgw.protocol.errors import quoted, unauthorized
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.principals import role_for
from nexusgw.targets.targets import Targets

_REMEMBERED = 4096


class Routing(NamedTuple):
    route: Route
    terms: Terms
    limits: LineLimits
    namespaces: tuple[str, ...]

    def require_allowed(self, caller: Caller) -> None:
        """A namespace that is only claimed counts for nothing, and no role is exempt."""
        if ANY_CALLER in self.namespaces or caller.namespace in self.namespaces:
            return
        if caller.namespace is not None:
            why = f"This call comes from {quoted(caller.namespace)}."
        elif caller.polled:
            why = "A call from a task queue cannot prove its namespace. Use poll_key instead."
        else:
            why = "This call proves none, as Temporal does with an API key made with --temporal."
        raise unauthorized(
            f"The policy allowed_namespaces limits {self.route.service}/{self.route.operation} "
            f"to named namespaces. {why}"
        )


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
            policy, patterns = policy_for(policies, service, name), patterns_for(service, name)
            terms = Terms.of(policy)
            if role_for(endpoint, service, name) != "admin":
                # An operator's tool, such as `dlq/list`. It has none of the app's paths, and is
                # needed most while the app's calls are stuck, so only its own name limits it.
                patterns = tuple(pattern for pattern in patterns if not pattern.startswith("*"))
                named = {pattern: policies[pattern] for pattern in patterns if pattern in policies}
                terms = replace(terms, subject=policy_for(named, service, name).subject)
            known = self._known[key] = Routing(
                Route(endpoint.id, endpoint.name, service, name, called_as),
                terms,
                LineLimits.of(endpoint.id, patterns, policies, endpoint.paused),
                policy.allowed_namespaces,
            )
        return known

    def open_to(
        self,
        caller: Caller,
        endpoint: Endpoint,
        service: str,
        name: str,
        called_as: str | None = None,
    ) -> Routing:
        """For a call. Raises if the policy does not let its caller in."""
        routing = self.to(endpoint, service, name, called_as)
        routing.require_allowed(caller)
        return routing

    async def limits_of(self, route: Route) -> LineLimits:
        """As they stand now. Unlike its terms, they reach an operation that is already open."""
        endpoint = await self._targets.endpoint_of(route)
        return self.to(endpoint, route.service, route.operation).limits
