"""What an operator declares about a webhook, and how the known providers sign theirs."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, StringConstraints, Tag, model_validator

from nexusgw.base.policy import PositiveDuration
from nexusgw.base.sections import HeaderName, OperationName, Secret, Section
from nexusgw.protocol.templates import FieldPath, Template, paths_in


class InHeader(Section):
    header: HeaderName


Place = FieldPath | InHeader
"""Where something about an event is found: at a path in its body, or in a header."""


class Hmac(Section):
    header: HeaderName
    """It may hold several signatures, with spaces, commas or semicolons between them."""
    prefix: str = ""
    algorithm: Literal["sha256", "sha512", "sha1"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    secret_encoding: Literal["text", "base64"] = "text"
    signed: Template = "{body}"
    timestamp_header: HeaderName | None = None
    timestamp_prefix: str | None = None
    """For a timestamp that is in the same header as the signatures."""

    @model_validator(mode="after")
    def _signs_what_it_checks(self) -> Self:
        parts = set(paths_in(self.signed))
        if "body" not in parts or parts - {"body", "timestamp", "id"}:
            raise ValueError("signed must hold {body}, and may hold {timestamp} and {id}")
        if ("timestamp" in parts) != bool(self.timestamp_header) + bool(self.timestamp_prefix):
            raise ValueError(
                "{timestamp} in signed goes with one of timestamp_header and timestamp_prefix"
            )
        return self


_PROVIDERS: dict[str, tuple[Hmac, Place, Place]] = {
    "stripe": (
        Hmac(
            header="stripe-signature",
            prefix="v1=",
            signed="{timestamp}.{body}",
            timestamp_prefix="t=",
        ),
        "id",
        "type",
    ),
    "github": (
        Hmac(header="x-hub-signature-256", prefix="sha256="),
        InHeader(header="x-github-delivery"),
        InHeader(header="x-github-event"),
    ),
    "standard": (
        Hmac(
            header="webhook-signature",
            prefix="v1,",
            encoding="base64",
            secret_encoding="base64",
            signed="{id}.{timestamp}.{body}",
            timestamp_header="webhook-timestamp",
        ),
        InHeader(header="webhook-id"),
        "type",
    ),
}
"""How each signs, where it puts the event's ID, and where its type."""


def _form(verify: Any) -> str:
    return "provider" if isinstance(verify, str) else "table"


class Webhook(Section):
    verify: Annotated[
        Annotated[Literal["stripe", "github", "standard"], Tag("provider")]
        | Annotated[Hmac, Tag("table")],
        Discriminator(_form),
    ]
    secret: Secret
    previous_secret: Secret | None = None
    tolerance: PositiveDuration = 300
    operation: OperationName | None = None
    by_type: dict[str, OperationName] = Field(default_factory=dict)
    id: Place | None = None
    type: Place | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.operation) == bool(self.by_type):
            raise ValueError("give either operation or by_type")
        if isinstance(self.verify, Hmac) and self.id is None:
            raise ValueError('say where the event\'s ID is: id = "PATH" or { header = "NAME" }')
        if "{id}" in self.hmac.signed and not isinstance(self.signed_id_place, InHeader):
            raise ValueError('{id} in signed needs id = { header = "NAME" }')
        return self

    @property
    def hmac(self) -> Hmac:
        return self.verify if isinstance(self.verify, Hmac) else _PROVIDERS[self.verify][0]

    @property
    def id_place(self) -> Place:
        return self.id or self.signed_id_place

    @property
    def signed_id_place(self) -> Place:
        """A provider signs its own ID, even if another one tells its events apart here."""
        return (self.id or "id") if isinstance(self.verify, Hmac) else _PROVIDERS[self.verify][1]

    @property
    def type_place(self) -> Place:
        return self.type or (
            "type" if isinstance(self.verify, Hmac) else _PROVIDERS[self.verify][2]
        )


Webhooks = dict[
    Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")], Webhook
]
