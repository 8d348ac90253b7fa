"""What an operator declares about one operation of a REST service."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from nexusgw.base.policy import PositiveDuration
from nexusgw.base.sections import Section
from nexusgw.protocol.templates import FieldPath, Template


def _url_path(path: str) -> str:
    if not path.startswith("/") or "#" in path or not path.isprintable():
        raise ValueError("expected a path that begins with /, as in /orders/{id}")
    return path


Method = Annotated[
    Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda method: str(method).strip().upper()),
]
UrlPath = Annotated[Template, AfterValidator(_url_path)]
States = Annotated[
    tuple[str | bool | int, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]


class WorkStates(Section):
    """Where a service's report says how the work is doing, and which values end it."""

    state: FieldPath | None = None
    succeeded: States = ()
    failed: States = ()
    canceled: States = ()

    @model_validator(mode="after")
    def _state_has_values(self) -> Self:
        if not self.succeeded if self.state else self.succeeded or self.failed or self.canceled:
            raise ValueError("give state together with the values that mean `succeeded`")
        if len({*self.succeeded, *self.failed, *self.canceled}) < sum(
            len({*values}) for values in (self.succeeded, self.failed, self.canceled)
        ):
            raise ValueError("a value can be only one of succeeded, failed and canceled")
        return self


class ServiceCallback(WorkStates):
    field: FieldPath


class ServicePoll(WorkStates):
    path: UrlPath | None = None
    """In place of the reply's `Location`."""
    every: PositiveDuration = Field(30, ge=0.1)


class CancelRoute(Section):
    method: Method = "DELETE"
    path: UrlPath | None = None
    """In place of the reply's `Location`."""


class HttpOperation(Section):
    """What it leaves out comes from the OpenAPI document."""

    method: Method | None = None
    path: UrlPath | None = None
    query: tuple[str, ...] = ()
    body: Literal["json", "form"] | None = None
    description: str = ""
    callback: ServiceCallback | None = None
    poll: ServicePoll | None = None
    cancel: CancelRoute | None = None

    @model_validator(mode="after")
    def _one_way_to_end(self) -> Self:
        if self.callback and self.poll:
            raise ValueError("give callback or poll, not both")
        if self.cancel and not self.goes_on:
            raise ValueError("cancel needs callback or poll, since other work ends with its reply")
        return self

    @property
    def goes_on(self) -> bool:
        return self.callback is not None or self.poll is not None
