"""What an endpoint is."""

import json
import re
import uuid
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_serializer, model_validator

from nexusgw.base.policy import Pattern, Policies
from nexusgw.base.settings import Section, TaskQueueName
from nexusgw.base.webhooks import Webhooks
from nexusgw.protocol.errors import bad_request, conflict
from nexusgw.registry.targets import PythonSpec, TargetSpec

MAIN = "main"
"""Commands and pipelines find the built-in endpoint by this name, so it outlives a rename."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,198}[A-Za-z0-9]")


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError(
            "a name has 2 to 200 letters, digits and hyphens, "
            "begins with a letter and does not end with a hyphen"
        )
    try:
        uuid.UUID(name)
    except ValueError:
        return name
    raise ValueError("a name must not look like an ID")


class EndpointSpec(Section):
    """What an operator declares."""

    name: Annotated[str, AfterValidator(_check_name)]
    description: str = Field("", max_length=20_000)
    target: TargetSpec = PythonSpec()
    policies: Policies = Field(default_factory=dict)
    poll: TaskQueueName | None = None
    """The Temporal task queue from which it also takes calls."""
    poll_key: str | None = None
    """The name of the API key that those calls act as."""
    webhooks: Webhooks | None = None

    @model_validator(mode="after")
    def _key_has_queue(self) -> Self:
        if self.poll_key and not self.poll:
            raise ValueError("poll_key needs poll, the task queue whose calls act as that API key")
        return self

    def spec(self) -> dict[str, Any]:
        declared = self.model_dump(mode="json", include=set(EndpointSpec.model_fields))
        declared = {name: value for name, value in declared.items() if value is not None}
        target = self.target.model_dump(mode="json", exclude_defaults=True)
        return declared | {"target": {"type": self.target.type, **target}}

    @field_serializer("policies")
    def _as_declared(self, policies: Policies) -> dict[str, Any]:
        """A field that a policy leaves out is inherited, so defaults must not be filled in."""
        return {pattern: p.model_dump(exclude_unset=True) for pattern, p in policies.items()}

    @field_serializer("webhooks")
    def _without_defaults(self, webhooks: Webhooks | None) -> dict[str, Any] | None:
        hooks = (webhooks or {}).items()
        return {name: h.model_dump(mode="json", exclude_defaults=True) for name, h in hooks} or None


class Endpoint(EndpointSpec):
    id: str
    version: int
    built_in: bool = False
    """The endpoint that the gateway made for its app. Settings give its other fields."""
    deleted: bool = False
    paused: tuple[Pattern, ...] = ()
    """The patterns of the operations that an operator has paused. It is no part of the spec."""

    def stored(self) -> str:
        """With no defaults, so that an older release can read it until a newer field is set."""
        own = self.model_dump(
            mode="json", exclude_defaults=True, exclude_none=True, exclude={"target", "policies"}
        )
        return json.dumps(own | {name: self.spec()[name] for name in ("target", "policies")})


def check_update(old: Endpoint | None, spec: EndpointSpec) -> None:
    """`old` is None for a new endpoint."""
    if spec.name == MAIN and not (old and old.built_in):
        raise conflict(f"The name {MAIN!r} always means the app's endpoint. Choose another name.")
    if old is not None and old.built_in and (spec.policies or spec.target != old.target):
        raise bad_request(
            f"Endpoint {old.name!r} serves the app, and takes its policies from the settings."
        )
    if old is not None and old.built_in and spec.poll and _polling(spec) != _polling(old):
        raise bad_request(
            f"Endpoint {old.name!r} serves the app. Give its queue to `serve --poll`."
        )
    if old is not None and old.built_in and spec.webhooks and spec.webhooks != old.webhooks:
        raise bad_request(
            f"Endpoint {old.name!r} serves the app, and takes its webhooks from the settings."
        )
    if old is not None and spec.target.type != old.target.type:
        raise bad_request(
            f"Endpoint {old.name!r} has a {old.target.type} target, and its open operations "
            "depend on that. Delete it, and create it again."
        )


def _polling(spec: EndpointSpec) -> tuple[str | None, str | None]:
    return spec.poll, spec.poll_key
