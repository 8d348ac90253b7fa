"""An endpoint's target, from a command's flags and the local files that they name."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nexusgw.cli.files import read_bytes, read_text
from nexusgw.cli.output import CommandError, Exit

TargetUrl = Annotated[
    str | None, Option(metavar="URL", help="A Nexus server: the URL before /SERVICE/OPERATION.")
]
TargetHttp = Annotated[str | None, Option(metavar="URL", help="A REST service.")]
OpenApi = Annotated[
    str | None, Option(metavar="FILE_OR_URL", help="Its document. Default: URL/openapi.json.")
]
TargetGrpc = Annotated[str | None, Option(metavar="HOST:PORT", help="A gRPC server.")]
DescriptorSet = Annotated[
    str | None, Option(metavar="FILE", help="For a gRPC server with no reflection.")
]
Tls = Annotated[bool | None, Option(help="Whether the gRPC server speaks TLS.")]
Credential = Annotated[
    str | None,
    Option(metavar="env:NAME|file:PATH", help="Where the gateway finds a token for the target."),
]


@dataclass(frozen=True, slots=True)
class TargetFlags:
    url: str | None
    http: str | None
    openapi: str | None
    grpc: str | None
    descriptor_set: str | None
    tls: bool | None
    credential: str | None

    def laid_over(self, old: dict[str, Any]) -> dict[str, Any]:
        if sum(map(bool, (self.url, self.http, self.grpc))) > 1:
            message = "Give only one of --target-url, --target-http and --target-grpc."
            raise CommandError(message, Exit.USAGE)
        target = dict(old)
        if self.url:
            target |= {"type": "nexus", "url": self.url.strip()}
        if self.http:
            target |= {"type": "http", "url": self.http.strip()}
        if self.openapi:
            target |= _openapi(self.openapi.strip(), Path())
        elif self.http and old["type"] != "http":
            target["openapi"] = f"{target['url'].rstrip('/')}/openapi.json"
        if self.grpc:
            target |= {"type": "grpc", "address": self.grpc}
        if self.descriptor_set:
            target["descriptor_set"] = _base64(read_bytes(self.descriptor_set))
        if self.tls is not None:
            target["tls"] = target.get("tls", {}) if self.tls else None
        if self.credential:
            kind, _, where = self.credential.partition(":")
            if kind not in ("env", "file") or not where:
                raise CommandError("Give the credential as env:NAME or file:PATH.", Exit.USAGE)
            target["credential"] = {kind: where}
        return target


def embed_files(declared: Any, folder: Path) -> None:
    """Put into an endpoint's declaration the files that its target names."""
    match declared:
        case {"target": {"descriptor_set_file": str(name)} as target}:
            target["descriptor_set"] = _base64(read_bytes(str(folder / name)))
            del target["descriptor_set_file"]
        case {"target": {"openapi": str(name)} as target} if "document" not in target:
            target |= _openapi(name, folder)


def _openapi(name: str, folder: Path) -> dict[str, Any]:
    """With no `document`, the gateway fetches the URL."""
    from nexusrpc import HandlerError

    from nexusgw.targets.http.documents import pack

    if "://" in name:
        return {"openapi": name, "document": None}
    try:
        packed = pack(read_text(str(folder / Path(name).expanduser())).encode())
    except HandlerError as error:
        raise CommandError(f"{name}: {error.message}", Exit.USAGE) from None
    return {"openapi": name, "document": _base64(packed)}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
