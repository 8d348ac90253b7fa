"""What an operator declares about an endpoint's target."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from yarl import URL

from nexusgw.base.policy import PositiveDuration
from nexusgw.base.settings import HttpURL, Secret, Section
from nexusgw.protocol.templates import Template

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):[0-9]{1,5}", re.ASCII)


def _header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name.strip()):
        raise ValueError("not a header name")
    return name.strip().lower()


def _header_value(value: str) -> str:
    if not value.isprintable():
        raise ValueError("a header's value must be printable")
    return value


def _operation_name(name: str) -> str:
    if not all(name.partition("/")):
        raise ValueError("expected SERVICE/OPERATION")
    return name


def _no_credentials(url: str) -> str:
    if URL(url).user or URL(url).password:
        raise ValueError("leave the credential out of the URL, and refer to it in `credential`")
    return url


def _address(address: str) -> str:
    if not _ADDRESS.fullmatch(address := address.strip()):
        raise ValueError("expected HOST:PORT, with no scheme")
    URL(f"grpc://{address}")
    return address


HeaderName = Annotated[str, AfterValidator(_header_name)]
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
    workflow: Name
    task_queue: Name
    namespace: Name | None = None
    id: Template | None = None
    on_conflict: Literal["fail", "use_existing", "terminate_existing"] = "fail"
    on_reuse: Literal["allow", "allow_if_failed", "reject"] = "allow"
    execution_timeout: PositiveDuration | None = None
    run_timeout: PositiveDuration | None = None
    task_timeout: PositiveDuration | None = None
    description: str = ""


class WorkflowSpec(Section):
    """Workflows in any language, on the gateway's cluster."""

    type: Literal["workflow"] = "workflow"
    operations: dict[Annotated[str, AfterValidator(_operation_name)], WorkflowOperation] = Field(
        min_length=1
    )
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


TargetSpec = Annotated[
    PythonSpec | WorkflowSpec | NexusSpec | GrpcSpec, Field(discriminator="type")
]
