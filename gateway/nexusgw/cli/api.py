"""How commands reach a gateway, and the options that every such command has.

The requests are the client's (`client/session.py`). This adds messages and exit statuses.
"""

from __future__ import annotations

import json
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeVar
from urllib.parse import urlencode

import typer

from nexusgw.cli.output import CommandError, Exit, complain

if TYPE_CHECKING:
    from nexusgw.client.session import Answer, GatewaySession

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8480"
Url = Annotated[str, typer.Option("--url", envvar="NEXUSGW_URL", help="The gateway.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]

_TIMEOUT_SECONDS = 60


class Api:
    def __init__(self, url: str) -> None:
        self._url = url

    def request(self, method: str, path: str, value: object = None) -> Answer:
        body = b"" if value is None else json.dumps(value, default=str).encode()
        headers = {"content-type": "application/json"}
        return self._with_session(lambda session: session.request(method, path, body, headers))

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> Answer:
        return self._with_session(lambda session: session.request("POST", path, body, headers))

    def json(self, method: str, path: str, value: object = None, **query: object) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        answer = self.request(method, f"{path}?{urlencode(given)}" if given else path, value)
        require_success(answer)
        try:
            return answer.json()
        except ValueError:
            raise _refusal(answer) from None

    def items(self, path: str, **query: object) -> Iterator[Any]:
        """Every item of a paged list."""
        page = self.json("GET", path, **query)
        yield from page["items"]
        while page["next"]:
            page = self.json("GET", path, cursor=page["next"], **query)
            yield from page["items"]

    def start(self, path: str, body: bytes, headers: Mapping[str, str], retry_with: str) -> Answer:
        """A slow handler is waited for. After an error, it is for the person to try again.

        `retry_with` is the command's option that makes that safe, with its value, if it has one.
        """
        again = retry_with and f" To try again safely, add {retry_with}"
        try:
            answer = self._with_session(lambda s: s.start(path, body, headers, retry=False))
        except CommandError as error:
            raise CommandError(f"{error}{again}", error.status) from None
        if answer.leaves_open:
            raise CommandError(f"{_failure_text(answer)}{again}", Exit.REFUSED)
        return answer

    def outcome(self, started: Answer) -> Answer:
        if not started.running or (token := started.token) is None:
            return started
        try:
            return self._with_session(lambda session: session.outcome(token))
        except (CommandError, KeyboardInterrupt):
            complain(f"The operation goes on. See it with: nexusgw operation show {token}")
            raise

    def cancel(self, token: str) -> None:
        require_success(self._with_session(lambda session: session.cancel(token)))

    def _with_session(self, step: Callable[[GatewaySession], Awaitable[T]]) -> T:
        import asyncio  # Not at the top, so that `--help` stays quick.
        import ssl

        from nexusgw.client.session import GatewaySession, Unanswered

        key, authority = os.getenv("NEXUSGW_KEY", "").strip(), os.getenv("NEXUSGW_CA_FILE")
        try:
            secure = authority and self._url.strip().lower().startswith("https:")
            tls = ssl.create_default_context(cafile=authority) if secure else None
        except OSError as error:
            raise CommandError(f"Cannot use NEXUSGW_CA_FILE: {error}.", Exit.USAGE) from None

        async def run() -> T:
            async with GatewaySession(self._url, key, _TIMEOUT_SECONDS, tls) as session:
                return await step(session)

        try:
            return asyncio.run(run())
        except Unanswered as silence:
            advice = "Start one, or give --url."
            if isinstance(silence.__cause__, ssl.SSLCertVerificationError):
                advice = "Use a name that its certificate has, and trust it with NEXUSGW_CA_FILE."
            raise CommandError(f"{silence} {advice}", Exit.UNREACHABLE) from None
        except ValueError:  # Its text would quote the header, which may be the key.
            raise CommandError("The URL or a header cannot be sent as given.", Exit.USAGE) from None


def require_success(answer: Answer) -> None:
    if answer.status == 424:
        state = answer.headers.get("Nexus-Operation-State", "failed")
        status = Exit.CANCELED if state == "canceled" else Exit.FAILED
        raise CommandError(f"{state.capitalize()}: {_failure_text(answer)}", status)
    if answer.status >= 300:
        raise _refusal(answer)


def _refusal(answer: Answer) -> CommandError:
    hint = " Set NEXUSGW_KEY." if answer.status == 401 else ""
    return CommandError(_failure_text(answer) + hint, Exit.REFUSED)


def _failure_text(answer: Answer) -> str:
    """The message of a Nexus failure, with its causes."""
    try:
        failure, messages = answer.json(), []
        while failure:
            messages.append(failure["message"])
            failure = failure.get("cause") or (failure.get("details") or {}).get("cause")
        return ": ".join(dict.fromkeys(filter(None, messages))) or f"HTTP {answer.status}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"HTTP {answer.status}, which did not come from a gateway. Check --url."
