"""The options of one call, and the headers that they become."""

import math
import uuid
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict
from urllib.parse import urlencode

from nexusgw.app.arguments import wrong


class StartOptions(TypedDict, total=False):
    request_id: str | None
    """Calls with the same one share an operation. Default: a new one for this call."""
    headers: Mapping[str, str] | None
    operation_timeout: timedelta | float | None
    """The gateway fails an asynchronous operation that has not ended by then."""
    delay: timedelta | float | None
    start_at: datetime | None
    callback_url: str | None
    """Where the gateway is to send the outcome, if it comes after the start is answered."""
    result_type: Any
    """What to read the result as. Default: what the operation declares."""
    max_wait: timedelta | float | None
    """How long to wait in all before `OutcomePending`. Default: as long as the operation runs."""


def seconds(owner: str, argument: str, value: object) -> float:
    expected = "a timedelta or a number of seconds"
    number = value.total_seconds() if isinstance(value, timedelta) else value
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise wrong(owner, argument, expected, value)
    if not 0 <= number < math.inf:
        raise ValueError(f"{owner}({argument}=...) takes {expected} from zero up, not {value}.")
    return number


def headers_for(owner: str, options: StartOptions) -> dict[str, str]:
    if unknown := options.keys() - StartOptions.__optional_keys__:
        known = ", ".join(StartOptions.__annotations__)
        raise TypeError(f"{owner}() has no option {min(unknown)!r}. Its options are: {known}.")
    headers = {"nexus-request-id": _request_id(owner, options.get("request_id"))}
    if (timeout := options.get("operation_timeout")) is not None:
        headers["operation-timeout"] = _duration(owner, "operation_timeout", timeout)
    if (delay := options.get("delay")) is not None:
        headers["nexusgw-delay"] = _duration(owner, "delay", delay)
    if (moment := options.get("start_at")) is not None:
        if not isinstance(moment, datetime) or moment.utcoffset() is None:
            raise TypeError(f"{owner}(start_at=...) takes a datetime that has a time zone.")
        headers["nexusgw-start-at"] = moment.isoformat()
    if (own := options.get("headers")) is not None:
        headers |= _checked(owner, own)
    return headers


def query_for(owner: str, options: StartOptions) -> str:
    if (url := options.get("callback_url")) is None:
        return ""
    if not isinstance(url, str):
        raise wrong(owner, "callback_url", "a URL as a string", url)
    return "?" + urlencode({"callback": url})


def _request_id(owner: str, given: object) -> str:
    if given is None:
        return str(uuid.uuid4())
    if not isinstance(given, str):
        raise wrong(owner, "request_id", "a string", given)
    if not given.strip() or not given.isprintable():  # The gateway takes an empty one for none.
        raise ValueError(f"{owner}(request_id=...) takes printable text, not {given!r}.")
    return given


def _duration(owner: str, argument: str, value: object) -> str:
    return f"{math.ceil(seconds(owner, argument, value) * 1000)}ms"


def _checked(owner: str, headers: object) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise wrong(owner, "headers", "a dict of strings", headers)
    for name, value in headers.items():
        for text in (name, value):
            if not isinstance(text, str):
                raise wrong(owner, "headers", "a dict of strings", text)
        if not (name + value).replace("\t", " ").isprintable():
            raise ValueError(f"{owner}(headers=...) takes printable text, which {name!r} is not.")
    return {name.lower(): value for name, value in headers.items()}
