"""HTTP/1.1 at its plainest: enough to know the usual start request, and to answer it.

This is no parser, and it refuses nothing. Whatever could be read in two ways, or needs more than
a length to be read, is simply not plain.
"""

import re
from email.utils import formatdate
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import parse_qsl

from msgspec import Struct

from nexusgw.protocol import limits
from nexusgw.protocol.headers import Headers

Names = tuple[str, str, str]
"""The endpoint, the service and the operation in a path."""

PLAIN_BODY_BYTES = 64 * limits.KIB

_HEAD = re.compile(
    r"POST /nexus/endpoints/([\w-]+)/services/(\w[\w.-]*)/(\w[\w.-]*)(?:\?([\w%&=+:/.~-]*))?"
    r" HTTP/1\.1((?:\r\n[\w-]+: [!-~][ -~]*(?<! )){1,100})",
    re.ASCII,
)
_FIELD = re.compile(r"\r\n([^:]+): ([^\r]+)")
_NOT_PLAIN = frozenset(
    {"content-encoding", "expect", "transfer-encoding", "upgrade"}
    | {"proxy-connection", "sec-websocket-key1"}
)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class PlainStart(Struct, frozen=True):
    names: Names
    headers: Headers
    callback_url: str | None
    body_begins: int
    body_ends: int


class Response(Struct):
    status: int
    headers: dict[str, str]
    body: bytes


def plain_start(data: bytes) -> PlainStart | None:
    """The request that `data` begins with, if its head is all there and is plain."""
    end = data.find(b"\r\n\r\n", 0, limits.HEADER_BYTES)
    if end < 0 or not (head := _HEAD.fullmatch(data[:end].decode("latin-1"))):
        return None
    endpoint, service, operation, query, lines = head.groups()
    fields = _FIELD.findall(lines)
    headers = {name.lower(): value for name, value in fields}
    length = headers.get("content-length", "")
    if (
        len(headers) < len(fields)
        or not _NOT_PLAIN.isdisjoint(headers)
        or "host" not in headers
        or headers.get("connection", "keep-alive").lower() != "keep-alive"
        or not (length.isdigit() and len(length) < 9 and int(length) <= PLAIN_BODY_BYTES)
    ):
        return None
    callback_url = callback_in(query) if query else None
    names = (endpoint, service, operation)
    return PlainStart(names, headers, callback_url, end + 4, end + 4 + int(length))


def callback_in(query: str) -> str | None:
    return next((value for name, value in parse_qsl(query) if name == "callback"), None)


def to_bytes(response: Response, now: float) -> bytes:
    fields = "\r\n".join(map(": ".join, response.headers.items()))
    if not fields.count("\r") == fields.count("\n") == len(response.headers) - 1:
        raise ValueError("A reply needs a header, and none may hold a line break.")
    return (
        f"HTTP/1.1 {response.status} {_PHRASES.get(response.status, '')}\r\n{fields}\r\n"
        f"Content-Length: {len(response.body)}\r\nDate: {_date(int(now))}\r\n\r\n"
    ).encode() + response.body


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)
