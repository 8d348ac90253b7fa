"""`call`."""

import os
import sys
import uuid
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url, require_success
from nexusgw.cli.files import read_bytes
from nexusgw.cli.output import CommandError, Exit, complain, print_json, spinner
from nexusgw.client.paths import operation_path, split_name

if TYPE_CHECKING:
    from nexusgw.client.session import Answer


def call(
    operation: Annotated[str, Argument(metavar="[ENDPOINT/]SERVICE/OPERATION")],
    body: Annotated[str, Argument(help="The input: JSON, @FILE, or - for standard input.")] = "",
    request_id: Annotated[
        str | None, Option(help="Calls with the same one share an outcome. Default: random.")
    ] = None,
    header: Annotated[list[str] | None, Option("--header", "-H", metavar="'NAME: VALUE'")] = None,
    timeout: Annotated[str | None, Option(help="Operation-Timeout, such as 5m.")] = None,
    delay: Annotated[str | None, Option(help="Begin after this long, such as 24h.")] = None,
    at: Annotated[str | None, Option(help="Begin then, such as 2030-01-31T09:00:00Z.")] = None,
    wait: Annotated[
        bool, Option(help="Wait for an asynchronous operation's outcome, or print its token.")
    ] = True,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Call an operation, on endpoint main unless another is named, and print its result.

    Exit status: 0 succeeded, 1 failed, 2 bad usage, 3 canceled, 4 refused, 5 no answer.
    """
    path = operation_path(*parse_operation(operation))
    headers = {"content-type": "application/json", "nexus-request-id": str(uuid.uuid4())}
    headers |= dict(map(_parse_header, header or ()))
    if request_id:
        headers["idempotency-key"] = request_id
    if timeout:
        headers["operation-timeout"] = timeout
    if delay is not None and at is not None:
        raise CommandError("Give either --delay or --at, and not both.", Exit.USAGE)
    if delay is not None:
        headers["nexusgw-delay"] = delay
    if at is not None:
        headers["nexusgw-start-at"] = at
    from_file = body == "-" or body.startswith("@")
    data = read_bytes(body.removeprefix("@")) if from_file else os.fsencode(body)

    api, request_id = Api(url), headers.get("idempotency-key") or headers["nexus-request-id"]
    with spinner(f"Calling {operation}"):
        answer = api.start(path, data, headers, f"--request-id {request_id}")
        if wait:
            answer = api.outcome(answer)
    _print(answer, as_json)
    require_success(answer)


def parse_operation(text: str) -> tuple[str, str, str]:
    """The endpoint, the service and the operation."""
    if (names := split_name(text)) is None:
        raise CommandError("Name the operation as SERVICE/OPERATION.", Exit.USAGE)
    endpoint, service, operation = names
    return endpoint or "main", service, operation


def _print(answer: "Answer", as_json: bool) -> None:
    is_json = answer.headers.get("Content-Type", "").partition(";")[0] == "application/json"
    if answer.status >= 300:
        if as_json and is_json:
            print_json(answer.json())
    elif answer.status == 201 and not as_json:
        print(answer.json()["token"])
    elif is_json or (as_json and not answer.body):
        print_json(answer.json())
    else:
        from nexusgw.protocol.headers import NOTICE  # It is too heavy for `--help`.

        sys.stdout.buffer.write(answer.body)
        if notice := answer.headers.get(NOTICE):
            complain(notice)


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise CommandError(f"Write a header as 'NAME: VALUE', not {text!r}.", Exit.USAGE)
    return name.strip().lower(), value.strip()
