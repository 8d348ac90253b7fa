"""Work that goes on after the service has answered: following it, and canceling it."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin

import msgspec
from msgspec import Struct, field
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.base.log import log
from nexusgw.ledger import outcomes
from nexusgw.ledger.deliveries import TryResult
from nexusgw.ledger.records import Operation, Outcome, Started
from nexusgw.outbound.client import TIMEOUT_SECONDS, OutboundClient, Reply, Unreachable
from nexusgw.protocol.content import Content
from nexusgw.protocol.errors import OutcomeUnknown, Overloaded, not_implemented, unavailable
from nexusgw.registry.http_operations import HttpOperation, ServicePoll
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.forwarding import passing
from nexusgw.targets.http import replies
from nexusgw.targets.http.requests import fields_of, fill_path
from nexusgw.targets.http.service import RestService
from nexusgw.targets.target import WorkNotFound

# These speak of the resource that the start addressed. On a poll they would get a 304 or a 412.
_ONLY_FOR_THE_START = ("if-", "range")


class _Token(Struct, frozen=True, omit_defaults=True):
    """The operation's `target_token`, so it is stored."""

    status_url: str | None = None
    cancel_url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """The caller's. A service may need one of them, such as a tenant's ID, to find the work."""


class Work:
    def __init__(self, spec: HttpSpec, service: RestService, outbound: OutboundClient) -> None:
        self._spec = spec
        self._service = service
        self._outbound = outbound

    def begun(
        self,
        declared: HttpOperation,
        input: Payload,
        theirs: Mapping[str, str],
        url: str,
        reply: Reply,
        result: Payload,
    ) -> Outcome | Started:
        """What a 2xx from `url` comes to, for an operation with `callback` or `poll`."""
        poll, states = declared.poll, declared.poll or declared.callback
        assert states is not None
        if reply.status != 202 and (ended := replies.ending(result, states)):
            return ended
        is_report = reply.status == 202 or replies.state_in(result, states) is not None
        if poll and poll.path is None and not is_report:
            return Outcome.success(result)

        def address(path: str | None) -> str | None:
            if path is None:
                return _location(url, reply)
            with suppress(HandlerError):
                return self._spec.url + fill_path(path, replies.value_of(result), _fields(input))
            return None

        status_url = self._allowed(address(poll.path)) if poll else None
        cancel_url = address(declared.cancel.path) if declared.cancel else None
        lasting = {n: value for n, value in theirs.items() if not n.startswith(_ONLY_FOR_THE_START)}
        headers = passing(lasting, self._spec.headers) if status_url or cancel_url else {}
        token = _Token(status_url, cancel_url, headers)
        every = round(poll.every * 1000) if poll else None
        return Started(msgspec.json.encode(token).decode(), look_up_every=every)

    async def look_up(self, operation: Operation, poll: ServicePoll) -> Outcome | None:
        token = _token(operation)
        url, theirs = token.status_url, token.headers
        assert url is not None
        assert operation.look_up is not None
        reply = await self._send("GET", url, theirs)
        if is_elsewhere := reply.status == 303:  # The work has ended, and its result is there.
            reply = await self._send("GET", self._allowed(_location(url, reply)), theirs)
        elif reply.status in (404, 410):
            if (cancel := operation.cancel) and cancel.due_at is None and cancel.refusal is None:
                return outcomes.canceled("Operation canceled.")
            raise WorkNotFound(f"the service no longer knows of it (HTTP {reply.status})")

        if not 200 <= reply.status < 300:
            if operation.look_up.tries == 1:
                log.warning("A service answered a poll with HTTP %d", reply.status)
        elif reply.truncated:
            raise OutcomeUnknown("the service's report on it is over 4 MiB")
        else:
            result = replies.read_result(Content(reply.headers.get("Content-Type"), reply.body))
            if ended := replies.ending(result, poll):
                return ended
            if reply.status != 202 and (poll.state is None or is_elsewhere):
                return Outcome.success(result)
        if reply.retry_after:
            raise Overloaded("The service asks for a pause.", reply.retry_after)
        return None

    async def cancel(self, operation: Operation, declared: HttpOperation) -> None:
        assert operation.cancel is not None
        if declared.cancel is None:
            raise not_implemented("The operation declares no cancel route, so its work goes on.")
        token = _token(operation)
        if token.cancel_url is None:
            raise not_implemented("The service's reply did not say where to cancel the work.")
        theirs = token.headers | operation.cancel.headers
        reply = await self._send(declared.cancel.method, token.cancel_url, theirs)
        if not (answer := TryResult.of_status(reply.status, 0)).accepted:
            message = f"The service answered the cancel with HTTP {reply.status}."
            raise not_implemented(message) if answer.final else unavailable(message)

    def _allowed(self, url: str | None) -> str:
        """The work has begun, so to be unable to follow it is to lose its outcome."""
        if url is None:
            raise OutcomeUnknown("the service took the work on, but did not say where to poll")
        try:
            self._outbound.check(url, "Location")
        except HandlerError:
            reason = "the service took the work on, but its Location is not in outbound.allow"
            raise OutcomeUnknown(reason) from None
        return url

    async def _send(self, method: str, url: str, theirs: Mapping[str, str]) -> Reply:
        try:
            return await self._service.send(method, url, timeout=TIMEOUT_SECONDS, theirs=theirs)
        except Unreachable as error:
            raise unavailable(f"The service is unavailable: {error}.") from None


def _location(url: str, reply: Reply) -> str | None:
    with suppress(KeyError, ValueError):
        return urljoin(url, reply.headers["Location"]) if reply.headers["Location"] else None
    return None


def _token(operation: Operation) -> _Token:
    return msgspec.json.decode(operation.target_token or "", type=_Token)


def _fields(input: Payload) -> dict[str, object]:
    with suppress(HandlerError):
        return fields_of(input)
    return {}
