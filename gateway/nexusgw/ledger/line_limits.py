"""What the calls to a route wait for, as its endpoint's policies and pauses now stand."""

from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, Self, TypeVar

from msgspec import Struct
from temporalio.api.common.v1 import Payload

from nexusgw.base.policy import Policy
from nexusgw.protocol.rates import Rate, parse_rate
from nexusgw.protocol.templates import fill_in

T = TypeVar("T")


class Scoped(NamedTuple, Generic[T]):
    """A policy's field. All routes that take it from the same pattern share it."""

    value: T
    pattern: str
    scope: str
    """The same on every replica, and different for any other pattern or endpoint."""


class LineLimits(Struct, frozen=True):
    serialize_by: Scoped[str] | None = None
    max_concurrency: Scoped[int] | None = None
    rate: Scoped[Rate] | None = None
    max_queued: Scoped[int] | None = None
    paused: str | None = None
    """The pattern under which it is paused."""

    @classmethod
    def of(
        cls,
        endpoint_id: str,
        patterns: Sequence[str],
        policies: Mapping[str, Policy],
        paused: Collection[str],
    ) -> Self:
        """`patterns` are those that match the route, with the most specific last."""
        declared = [pattern for pattern in patterns if pattern in policies]
        fields: dict[str, Scoped[Any] | None] = {}
        for field in "serialize_by", "max_concurrency", "rate", "max_queued":
            setting = [p for p in declared if field in policies[p].model_fields_set]
            value = getattr(policies[setting[-1]], field) if setting else None
            fields[field] = value and Scoped(
                parse_rate(value) if field == "rate" else value,
                setting[-1],
                turn_key(endpoint_id, setting[-1]).hex(),
            )
        return cls(**fields, paused=next((p for p in patterns if p in paused), None))

    @property
    def take_turns(self) -> bool:
        return bool(self.serialize_by or self.max_concurrency or self.rate or self.paused)

    def key_for(self, decoded: Payload) -> bytes | None:
        if self.serialize_by is None:
            return None
        text = fill_in(self.serialize_by.value, decoded, "the ordering key")
        return turn_key(self.serialize_by.scope, text)


def turn_key(scope: str, text: str) -> bytes:
    """The text comes of an input, which a codec may keep secret, so only a digest is stored."""
    return blake2b(f"{scope} {text}".encode(errors="surrogatepass"), digest_size=16).digest()
