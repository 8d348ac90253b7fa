"""`call`."""

import os
import sys
import uuid
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import unquote

from typer import Argument, Option

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Response, Url, operation_path
from nexusgw.cli.files import read_bytes
from nexusgw.cli.output import CommandError, Exit, complain, print_json, spinner
from nexusgw.protocol.headers import NOTICE

_POLL = "30s"


def call(
    operation: Annotated[str, Argument(metavar="[ENDPOINT/]SERVICE/OPERATION")],
    body: Annotated[str, Argument(help="The input: JSON, @FILE, or - for standard input.")] = "",
    request_id: Annotated[str | None, Option(help="The idempotency key. Default: random.")] = None,
    header: Annotated[list[str] | None, Option("--header", "-H", metavar="'NAME: VALUE'")] = None,
    timeout: Annotated[str | None, Option(help="Operation-Timeout, such as 5m.")] = None,
    wait: Annotated[bool, Option(help="Wait for the outcome, or print the token.")] = True,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Call an operation, on endpoint main unless another is named, and print its result.

    Exit status: 0 succeeded, 1 failed, 2 bad usage, 3 canceled, 4 refused, 5 no answer.
    """
    names = [unquote(name) for name in operation.strip("/").split("/", 2)]
    if len(names) < 2:
        raise CommandError("Name the operation as SERVICE/OPERATION.", Exit.USAGE)
    headers = {"content-type": "application/json"} | dict(map(_parse_header, header or ()))
    if request_id:
        headers["idempotency-key"] = request_id
    if timeout:
        headers["operation-timeout"] = timeout
    from_file = body == "-" or body.startswith("@")
    data = read_bytes(body.removeprefix("@")) if from_file else os.fsencode(body)

    api = Api(url)
    with spinner(f"Calling {operation}"):
        response = start(api, operation_path(*["main", *names][-3:]), data, headers)
        if wait:
            response = outcome(api, response)
    _print(response, as_json)
    require_success(response)


def start(api: Api, path: str, body: bytes, headers: Mapping[str, str]) -> Response:
    """Every try carries one request ID, so a slow handler is joined and never run again."""
    headers = {"nexus-request-id": str(uuid.uuid4()), "request-timeout": _POLL, **headers}
    request_id = headers.get("idempotency-key") or headers["nexus-request-id"]
    again = f"To try again safely, add --request-id {request_id}"
    try:
        response = api.request("POST", path, body, headers)
        while response.status == 408 and "Nexus-Operation-Token" in response.headers:
            response = api.request("POST", path, body, headers)
    except CommandError as error:
        raise CommandError(f"{error} {again}", error.status) from None
    if response.headers.get("Nexus-Request-Retryable") == "true":
        raise CommandError(f"{response.failure_text()} {again}", Exit.REFUSED)
    return response


def outcome(api: Api, response: Response) -> Response:
    token = response.headers.get("Nexus-Operation-Token")
    try:
        while response.status in (201, 202):
            response = api.request("GET", f"/operations/{token}/result?wait={_POLL}")
    except (CommandError, KeyboardInterrupt):
        complain(f"The operation goes on. See it with: nexusgw operation show {token}")
        raise
    return response


def require_success(response: Response) -> None:
    if response.status == 424:
        state = response.headers.get("Nexus-Operation-State", "failed")
        status = Exit.CANCELED if state == "canceled" else Exit.FAILED
        raise CommandError(f"{state.capitalize()}: {response.failure_text()}", status)
    if response.status >= 300:
        raise response.refusal()


def _print(response: Response, as_json: bool) -> None:
    is_json = response.headers.get_content_type() == "application/json"
    if response.status >= 300:
        if as_json and is_json:
            print_json(response.json())
    elif response.status == 201 and not as_json:
        print(response.json()["token"])
    elif is_json or (as_json and not response.body):
        print_json(response.json())
    else:
        sys.stdout.buffer.write(response.body)
        if notice := response.headers.get(NOTICE):
            complain(notice)


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise CommandError(f"Write a header as 'NAME: VALUE', not {text!r}.", Exit.USAGE)
    return name.strip().lower(), value.strip()
