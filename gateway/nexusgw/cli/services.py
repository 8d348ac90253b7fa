"""Calling the built-in services, for the commands that manage them."""

from __future__ import annotations

import uuid
from datetime import datetime
from typing import TYPE_CHECKING, Any

from nexusgw.cli.api import Api, require_success
from nexusgw.cli.output import CommandError, Exit
from nexusgw.client.paths import operation_path, token_path
from nexusgw.payloads.typed.digits import write_with_digits

if TYPE_CHECKING:
    from nexusgw.client.session import Answer


class BuiltIn:
    def __init__(self, url: str, service: str) -> None:
        self._api = Api(url)
        self._service = service

    def start(
        self, operation: str, input: object, request_id: str | None = None, *, retry_with: str = ""
    ) -> Answer:
        """A 201, or the outcome. Raises if the call was refused or has failed."""
        headers = {
            "content-type": "application/json",
            "idempotency-key": request_id or str(uuid.uuid4()),
        }
        body = write_with_digits(input).encode()
        answer = self._api.start(self._path(operation), body, headers, retry_with)
        require_success(answer)
        return answer

    def call(self, operation: str, input: object) -> Any:
        """Start an operation, and wait for its result."""
        return self.result(self.start(operation, input))

    def result(self, started: Answer) -> Any:
        answer = self._api.outcome(started)
        require_success(answer)
        return answer.json()

    def has_closed(self, started: Answer, wait: str) -> bool:
        assert started.token is not None
        path = f"{token_path(started.token)}/result?wait={wait}"
        return not self._api.request("GET", path).running

    def require_found(self, operation: str, input: object) -> None:
        """Raises if the answer is "not found", and for no other error."""
        if (answer := self._api.request("POST", self._path(operation), input)).status == 404:
            require_success(answer)

    def _path(self, operation: str) -> str:
        return operation_path("main", self._service, operation)


def parse_time(text: str | None) -> str | None:
    """A time with no zone is local."""
    try:
        return text and datetime.fromisoformat(text.strip().upper()).astimezone().isoformat()
    except ValueError:
        raise CommandError(
            f"{text!r} is not a time such as 2030-01-31T12:00Z.", Exit.USAGE
        ) from None
