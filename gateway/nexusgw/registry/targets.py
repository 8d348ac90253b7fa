"""What an operator declares about an endpoint's target."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from yarl import URL

from nexusgw.base.policy import PositiveDuration
from nexusgw.base.sections import HeaderName, OperationName, Secret, Section
from nexusgw.base.settings import BaseURL, HttpURL
from nexusgw.protocol.templates import Template
from nexusgw.registry.http_operations import HttpOperation

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):[0-9]{1,5}", re.ASCII)


def _header_value(value: str) -> str:
    if not value.isprintable():
        raise ValueError("a header's value must be printable")
    return value


def _no_credentials(url: str) -> str:
    if URL(url).user or URL(url).password:
        raise ValueError("leave the credential out of the URL, and refer to it in `credential`")
    return url


def _address(address: str) -> str:
    if not _ADDRESS.fullmatch(address := address.strip()):
        raise ValueError("expected HOST:PORT, with no scheme")
    URL(f"grpc://{address}")
    return address


Name = Annotated[str, Field(min_length=1, max_length=1000)]


class HeaderRules(Section):
    """Applied to the caller's own headers, in this order. `*` in a pattern matches anything."""

    allow: tuple[HeaderName, ...] = ("*",)
    drop: tuple[HeaderName, ...] = ()
    rename: dict[HeaderName, HeaderName] = Field(default_factory=dict)
    set: dict[HeaderName, Annotated[str, AfterValidator(_header_value)] | Secret] = Field(
        default_factory=dict
    )


class WorkflowHeaderRules(HeaderRules):
    """A workflow's headers stay in its history, so none passes unless it is named."""

    allow: tuple[HeaderName, ...] = ()

    @model_validator(mode="after")
    def _no_secrets(self) -> Self:
        if any(isinstance(value, Secret) for value in self.set.values()):
            raise ValueError("a secret in a workflow's header would stay in its history")
        return self


class PythonSpec(Section):
    """The app's handlers, in process."""

    type: Literal["python"] = "python"


class WorkflowOperation(Section):
    workflow: Name | None = None
    task_queue: Name | None = None
    signal: Name | None = None
    update: Name | None = None
    namespace: Name | None = None
    id: Template | None = None
    on_conflict: Literal["fail", "use_existing", "terminate_existing"] = "fail"
    on_reuse: Literal["allow", "allow_if_failed", "reject"] = "allow"
    execution_timeout: PositiveDuration | None = None
    run_timeout: PositiveDuration | None = None
    task_timeout: PositiveDuration | None = None
    description: str = ""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.signal and self.update:
            raise ValueError("give signal or update, not both")
        if self.is_start and not self.workflow:
            raise ValueError("give workflow, signal or update")
        if self.workflow and not self.task_queue:
            raise ValueError("workflow needs task_queue")
        if not self.is_start and not self.id:
            raise ValueError("a signal or an update needs id, the workflow that it goes to")
        if not self.is_start and self.on_conflict == "terminate_existing":
            raise ValueError("a signal or an update goes to the workflow that is running")
        return self

    @property
    def is_start(self) -> bool:
        """Whether the operation's outcome is that of a workflow."""
        return not (self.signal or self.update)


class WorkflowSpec(Section):
    """Workflows in any language, on the gateway's cluster."""

    type: Literal["workflow"] = "workflow"
    operations: dict[OperationName, WorkflowOperation] = Field(min_length=1)
    credential: Secret | None = None
    headers: WorkflowHeaderRules = WorkflowHeaderRules()


class NexusSpec(Section):
    """Another Nexus HTTP server. `/{service}/{operation}` is added to its URL."""

    type: Literal["nexus"] = "nexus"
    url: Annotated[HttpURL, AfterValidator(_no_credentials)]
    credential: Secret | None = None
    headers: HeaderRules = HeaderRules()


class ClientTLS(Section):
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    server_name: str | None = None

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("give cert_file and key_file together")
        return self


class GrpcSpec(Section):
    """The unary methods of a gRPC server."""

    model_config = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")  # In any mode.

    type: Literal["grpc"] = "grpc"
    address: Annotated[str, AfterValidator(_address)]
    tls: ClientTLS | None = None
    descriptor_set: bytes | None = None
    """A `FileDescriptorSet`. Without one the server is asked, by reflection."""
    credential: Secret | None = None
    headers: HeaderRules = HeaderRules()


class OAuthClient(Section):
    token_url: Annotated[HttpURL, AfterValidator(_no_credentials)]
    client_id: Name
    client_secret: Secret
    client_auth: Literal["basic", "body"] = "basic"
    scope: Name | None = None
    audience: Name | None = None


class HttpSpec(Section):
    """A REST service. An operation's path is added to its URL."""

    model_config = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")

    type: Literal["http"] = "http"
    url: BaseURL
    openapi: Annotated[Name, AfterValidator(_no_credentials)] | None = None
    """The file or URL that `document` was read from, or is to be."""
    document: bytes | None = None
    """The OpenAPI document, as JSON in gzip."""
    operations: dict[OperationName, HttpOperation] = Field(default_factory=dict)
    credential: Secret | None = None
    oauth: OAuthClient | None = None
    headers: HeaderRules = HeaderRules()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.openapi or self.document or self.operations):
            raise ValueError("give an OpenAPI document in `openapi`, or declare `operations`")
        if self.credential and self.oauth:
            raise ValueError("give credential or oauth, not both")
        return self


TargetSpec = Annotated[
    PythonSpec | WorkflowSpec | NexusSpec | GrpcSpec | HttpSpec, Field(discriminator="type")
]
