"""An endpoint's OpenAPI document.

It is read when the endpoint is declared, and stored with it as compressed JSON. So every replica
offers the same operations, whether or not the service is up when the replica starts.
"""

import asyncio
import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from nexusgw.base.yaml_text import BadYAML, parse_yaml
from nexusgw.outbound.client import OutboundClient, Unreachable
from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.http.service import RestService

_DOCUMENT_BYTES = 32 * limits.MIB
_PACKED_BYTES = 2 * limits.MIB
_FETCH_SECONDS = 30
_TOO_LARGE = (
    "The OpenAPI document may take at most 32 MiB, and 2 MiB when compressed. "
    "Remove the paths that you do not need."
)


async def with_document(spec: HttpSpec, outbound: OutboundClient) -> HttpSpec:
    """The declaration, with the document that `openapi` names read into it."""
    if spec.openapi is None or spec.document is not None:
        return spec
    if "://" in spec.openapi:
        data = await _fetch(spec.openapi, RestService(spec, outbound), outbound)
    else:
        data = await asyncio.to_thread(_read_file, spec.openapi)
    return spec.model_copy(update={"document": await asyncio.to_thread(pack, data)})


async def _fetch(url: str, service: RestService, outbound: OutboundClient) -> bytes:
    outbound.check(url, "OpenAPI document's URL")
    try:
        headers = await service.headers_for(url, {})
        reply = await outbound.request(
            "GET", url, headers, timeout=_FETCH_SECONDS, reply_bytes=_DOCUMENT_BYTES
        )
    except Unreachable as error:
        raise bad_request(f"The OpenAPI document cannot be fetched: {error}.") from None
    if reply.status != 200:
        raise bad_request(
            f"There is no OpenAPI document at {url}: it answered HTTP {reply.status}."
        )
    if reply.truncated:
        raise bad_request(_TOO_LARGE)
    return reply.body


def _read_file(name: str) -> bytes:
    try:
        with Path(name).expanduser().open("rb") as file:
            return file.read(_DOCUMENT_BYTES + 1)
    except (OSError, ValueError):
        raise bad_request(
            f"Cannot read {name!r} where the gateway runs. `nexusgw endpoint` sends a local file."
        ) from None


def pack(data: bytes) -> bytes:
    """From JSON or YAML. Equal documents give equal bytes."""
    if len(data) > _DOCUMENT_BYTES:
        raise bad_request(_TOO_LARGE)
    try:
        text = data.decode(json.detect_encoding(data))
        document = json.loads(text) if text.lstrip().startswith("{") else parse_yaml(text)
        written = bytearray()
        # A piece at a time, since YAML's aliases let a small file stand for a huge value.
        for piece in json.JSONEncoder(default=str, separators=(",", ":")).iterencode(document):
            written += piece.encode()
            if len(written) > _DOCUMENT_BYTES:
                raise bad_request(_TOO_LARGE)
        return gzip.compress(written, mtime=0)
    except BadYAML as error:
        raise bad_request(f"The OpenAPI document{error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise bad_request(f"The OpenAPI document is not JSON or YAML in UTF-8: {error}.") from None


def unpack(packed: bytes) -> Any:
    stream = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    try:
        data = stream.decompress(packed, _DOCUMENT_BYTES + 1)
        if len(data) > _DOCUMENT_BYTES or len(packed) > _PACKED_BYTES:
            raise bad_request(_TOO_LARGE)
        document = json.loads(data)
    except (zlib.error, ValueError, RecursionError):
        raise bad_request("The target's `document` must be JSON, in gzip and base64.") from None
    match document:
        case {"swagger": _}:
            raise bad_request("The document is Swagger 2.0. Convert it to OpenAPI 3.0 or 3.1.")
        case {"openapi": version, "paths": dict()} if str(version).startswith(("3.0", "3.1")):
            return document
    raise bad_request("The document must be OpenAPI 3.0 or 3.1, with `openapi` and `paths` in it.")
