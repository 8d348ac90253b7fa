"""The kinds of destination, as a pipeline declares them."""

import re
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator
from yarl import URL

from nexusgw.extension.protocol import quoted
from nexusgw.extension.settings import Secret
from nexusgw_services.pipeline.contract import Model, Name
from nexusgw_services.pipeline.language.paths import Path
from nexusgw_services.pipeline.language.templates import placeholders
from nexusgw_services.pipeline.language.values import Data
from nexusgw_services.pipeline.names import Address, digest

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CREDENTIALS = {"authorization", "proxy-authorization", "cookie", "x-api-key"}
_RESERVED = {"idempotency-key", "host", "content-length", "transfer-encoding", "connection"}


class PipelineTarget(Model):
    type: str
    name: str | None = None
    retries: int = Field(10, ge=0, le=200)
    rate: float | None = Field(None, ge=0.001, le=10_000)
    """Requests a second, from all processes together."""

    @property
    def per_request(self) -> int:
        return 1

    def secrets(self) -> Iterable[Secret]:
        return ()

    def paths(self) -> Iterable[Path]:
        return ()

    def rate_key(self, address: Address, name: str) -> str:
        """Targets with the same key share their turns."""
        return digest(*address, name)


class Http(PipelineTarget):
    url: str
    headers: dict[str, Secret | str] = Field(default_factory=dict)
    batch_size: int | None = Field(None, ge=1, le=1000)

    @field_validator("url")
    @classmethod
    def _no_password(cls, url: str) -> str:
        if "@" in URL(url.strip()).raw_authority:
            raise ValueError("must have no user or password. Put a secret in a header")
        return url.strip()

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, Secret | str]) -> dict[str, Secret | str]:
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name) or name.lower() in _RESERVED:
                raise ValueError(f"{quoted(name)} cannot be set")
            if isinstance(value, str) and name.lower() in _CREDENTIALS:
                raise ValueError(f"{name} must be a reference: {{env: NAME}} or {{file: PATH}}")
            if isinstance(value, str) and not value.isprintable():
                raise ValueError(f"{name} holds a line break or another control character")
        return headers

    @property
    def per_request(self) -> int:
        return self.batch_size or 1

    def secrets(self) -> Iterable[Secret]:
        return [value for value in self.headers.values() if isinstance(value, Secret)]


class Slack(PipelineTarget):
    channel: Name
    token: Secret | None = None
    connector_id: Name | None = None
    """In place of `token`, where the token is kept in MongoDB."""
    action: Literal["message", "template-message"] | None = None
    template: str | None = Field(None, max_length=40_000)
    rate: float | None = Field(1, ge=0.001, le=10_000)  # What Slack allows one channel.

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.token is None) == (self.connector_id is None):
            raise ValueError("needs a token, as {env: NAME} or {file: PATH}")
        if self.action == "template-message" and not self.template:
            raise ValueError("template-message needs a template")
        return self

    def secrets(self) -> Iterable[Secret]:
        return [self.token] if self.token else []

    def paths(self) -> Iterable[Path]:
        return placeholders(self.template or "")

    def rate_key(self, address: Address, name: str) -> str:
        """Slack's limit is for a channel. The token says which workspace that is in."""
        token = (
            self.token.model_dump_json()
            if self.token
            else digest(*address[:2], self.connector_id or "")
        )
        return digest("slack", token, self.channel.strip().removeprefix("#").casefold())


class Object(PipelineTarget):
    @property
    def per_request(self) -> int:
        return 1000


class Nexus(PipelineTarget):
    endpoint: Name = "main"
    service: Name
    operation: Name
    key: Name | None = None


_KINDS: dict[str, type[PipelineTarget]] = {
    "http": Http,
    "slack": Slack,
    "object": Object,
    "nexus": Nexus,
}


def compile_target(config: Data) -> PipelineTarget:
    name = str(config.get("type"))
    if name not in _KINDS:
        raise ValueError(f"unknown type {quoted(name)}. Known: {', '.join(_KINDS)}")
    return _KINDS[name].model_validate(config)
