"""A client of the gateway's HTTP API, and the options that every such command has."""

import http.client
import json
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

import typer

from nexusgw.cli.output import CommandError, Exit

DEFAULT_URL = "http://127.0.0.1:8480"
Url = Annotated[str, typer.Option("--url", envvar="NEXUSGW_URL", help="The gateway.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None

    def failure_text(self) -> str:
        """The message of a Nexus failure, with its causes."""
        try:
            failure, messages = self.json(), []
            while failure:
                messages.append(failure["message"])
                failure = failure.get("cause") or (failure.get("details") or {}).get("cause")
            return ": ".join(dict.fromkeys(filter(None, messages))) or f"HTTP {self.status}"
        except (ValueError, KeyError, TypeError, AttributeError):
            return f"HTTP {self.status}, which did not come from a gateway. Check --url."

    def refusal(self) -> CommandError:
        hint = " Set NEXUSGW_KEY." if self.status == 401 else ""
        return CommandError(self.failure_text() + hint, Exit.REFUSED)


class Api:
    def __init__(self, url: str) -> None:
        self._url = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        self._key = os.getenv("NEXUSGW_KEY", "").strip() or self._url.password

    def request(
        self, method: str, path: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> Response:
        headers = {
            **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            **(headers or {}),
        }
        where = self._url.netloc.rpartition("@")[2]
        try:
            with closing(self._connect()) as connection:
                encoded = {name: value.encode() for name, value in headers.items()}
                connection.request(method, self._url.path.rstrip("/") + path, body, encoded)
                response = connection.getresponse()
                return Response(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException) as error:
            message = f"No answer from a gateway at {where}: {error}. Start one, or give --url."
            raise CommandError(message, Exit.UNREACHABLE) from None
        except ValueError:  # Its text would quote the header, which may be the key.
            raise CommandError("The URL or a header cannot be sent as given.", Exit.USAGE) from None

    def json(self, method: str, path: str, value: object = None, **query: object) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        body = b"" if value is None else json.dumps(value, default=str).encode()
        path = f"{path}?{urlencode(given)}" if given else path
        response = self.request(method, path, body, {"Content-Type": "application/json"})
        if response.status >= 300:
            raise response.refusal()
        try:
            return response.json()
        except ValueError:
            raise response.refusal() from None

    def items(self, path: str, **query: object) -> Iterator[Any]:
        """Every item of a paged list."""
        page = self.json("GET", path, **query)
        yield from page["items"]
        while page["next"]:
            page = self.json("GET", path, cursor=page["next"], **query)
            yield from page["items"]

    def _connect(self) -> http.client.HTTPConnection:
        host, port = self._url.hostname or "", self._url.port
        if self._url.scheme != "https":
            return http.client.HTTPConnection(host, port, timeout=_TIMEOUT_SECONDS)
        context = ssl.create_default_context(cafile=os.getenv("NEXUSGW_CA_FILE") or None)
        return http.client.HTTPSConnection(host, port, timeout=_TIMEOUT_SECONDS, context=context)


def segment(name: str) -> str:
    return quote(name, safe="", errors="surrogateescape")


def operation_path(endpoint: str, service: str, operation: str) -> str:
    return f"/nexus/endpoints/{segment(endpoint)}/services/{segment(service)}/{segment(operation)}"
