"""Calling the built-in services, for the commands that manage them."""

import json
from datetime import datetime
from typing import Any

from nexusgw.cli import call
from nexusgw.cli.api import Api, Response, operation_path
from nexusgw.cli.output import CommandError, Exit


class BuiltIn:
    def __init__(self, url: str, service: str) -> None:
        self.api = Api(url)
        self._service = service

    def start(self, operation: str, input: object, request_id: str | None = None) -> Response:
        """A 201, or the outcome. Raises if the call was refused or has failed."""
        headers = {"content-type": "application/json"}
        if request_id is not None:
            headers["idempotency-key"] = request_id
        path = operation_path("main", self._service, operation)
        response = call.start(self.api, path, json.dumps(input).encode(), headers)
        call.require_success(response)
        return response

    def call(self, operation: str, input: object) -> Any:
        """Start an operation, and wait for its result."""
        return self.result(self.start(operation, input))

    def result(self, started: Response) -> Any:
        response = call.outcome(self.api, started)
        call.require_success(response)
        return response.json()

    def has_closed(self, started: Response, wait: str) -> bool:
        token = started.headers["Nexus-Operation-Token"]
        return self.api.request("GET", f"/operations/{token}/result?wait={wait}").status != 202


def parse_time(text: str | None) -> str | None:
    """A time with no zone is local."""
    try:
        return text and datetime.fromisoformat(text.strip().upper()).astimezone().isoformat()
    except ValueError:
        raise CommandError(
            f"{text!r} is not a time such as 2030-01-31T12:00Z.", Exit.USAGE
        ) from None
