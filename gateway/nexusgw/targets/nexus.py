"""The `nexus` target: another Nexus HTTP server.

An outcome is looked up only through a linked workflow. To repeat the start could repeat the work.
"""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

from nexusrpc import HandlerError, HandlerErrorType, Link
from temporalio.api.common.v1 import Payload
from yarl import URL

from nexusgw.app.caller import Caller
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Outcome, Route, Started, Workflow
from nexusgw.outbound.client import TIMEOUT_SECONDS, OutboundClient, Reply, Unreachable
from nexusgw.outbound.credentials import authorization
from nexusgw.protocol import limits
from nexusgw.protocol.completion import read_operation_error, read_result
from nexusgw.protocol.content import Content, to_content
from nexusgw.protocol.errors import NotReached, OutcomeUnknown, bad_request, unavailable
from nexusgw.protocol.failures import is_retryable, status_of
from nexusgw.protocol.json_text import parse_json
from nexusgw.protocol.links import format_links, parse_links
from nexusgw.protocol.replies import read_handler_error
from nexusgw.registry.targets import NexusSpec
from nexusgw.targets.backed import WorkflowBacked
from nexusgw.targets.forwarding import forwarded
from nexusgw.targets.target import Call, Finished, Retry, StartResult, answer_to
from nexusgw.temporal import sdk, workflows
from nexusgw.temporal.connection import Temporal


class NexusTarget(WorkflowBacked):
    remote = True
    owns_workflows = False

    def __init__(self, spec: NexusSpec, outbound: OutboundClient, temporal: Temporal) -> None:
        self._spec = spec
        self._url = URL(spec.url)
        self._outbound = outbound
        self.workflows = workflows.Workflows(temporal)

    async def check(self, route: Route) -> None:
        """Only the upstream knows its operations. These two names would climb out of its path."""
        if {route.service, route.operation} & {".", ".."}:
            raise bad_request("A service or an operation cannot be named '.' or '..'.")

    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> Content:
        return to_content(decoded)

    async def start(self, call: Call) -> StartResult:
        operation, content = call.operation, call.value
        url, timeout = self._url_of(operation.route), operation.terms.handler_timeout
        if call.inbox_url is not None:
            url = url.update_query(callback=call.inbox_url)
        try:
            headers = self._headers(call.headers, operation.route, timeout)
        except HandlerError as error:
            raise NotReached(error) from None
        headers["nexus-request-id"] = downstream_id(operation)
        if content.type is not None:
            headers["content-type"] = content.type
        if call.links:
            headers["nexus-link"] = format_links(call.links)

        try:
            reply = await self._outbound.post(
                str(url),
                headers,
                content.data,
                timeout=timeout / 1000,
                reply_bytes=limits.BODY_BYTES,
            )
        except Unreachable as error:
            if not error.maybe_sent:
                raise NotReached(_unreachable(error)) from None
            return Retry.of(_unreachable(error), certain=False)
        try:
            return await self._answer(call, reply)
        except HandlerError as error:
            # The work is done or under way, so another try must not follow.
            reason = f"the upstream's {reply.status} reply cannot be read"
            raise OutcomeUnknown(f"{reason} ({error.message.rstrip('.')})") from None

    async def cancel(self, operation: Operation) -> None:
        assert operation.cancel is not None
        assert operation.target_token is not None
        headers = self._headers(operation.cancel.headers, operation.route, TIMEOUT_SECONDS * 1000)
        headers["nexus-operation-token"] = operation.target_token
        try:
            url = self._url_of(operation.route, "cancel")
            reply = await self._outbound.post(str(url), headers, b"")
        except Unreachable as error:
            raise _unreachable(error) from None
        if not 200 <= reply.status < 300:
            retryable = reply.headers.get("Nexus-Request-Retryable")
            failure, _ = read_handler_error(reply.status, retryable, reply.body)
            # Its message is left out, since it may quote the upstream's token.
            raise HandlerError(
                f"The upstream server answered the cancel with HTTP {reply.status}.",
                type=HandlerErrorType.INTERNAL,
                retryable_override=is_retryable(failure),
            )

    def _url_of(self, route: Route, *more: str) -> URL:
        segments = (quote(name, safe="") for name in (route.service, route.operation, *more))
        return self._url.joinpath(*segments, encoded=True).with_query(self._url.query)

    def _headers(self, theirs: Mapping[str, str], route: Route, timeout_ms: int) -> dict[str, str]:
        via = theirs.get("via", "")
        if route.endpoint_id in via:
            raise bad_request(
                f"Endpoint {route.endpoint!r} leads back to itself. Correct its target's URL."
            )
        return {
            **forwarded(theirs, self._spec.headers),
            **authorization(self._spec.credential),
            "via": f"{via}, 1.1 {route.endpoint_id}".lstrip(", "),
            "request-timeout": f"{timeout_ms}ms",
            "temporal-nexus-failure-support": "true",
        }

    async def _answer(self, call: Call, reply: Reply) -> StartResult:
        if reply.status not in (200, 201, 424):
            retryable = reply.headers.get("Nexus-Request-Retryable")
            failure, its_own = read_handler_error(reply.status, retryable, reply.body)
            # A timeout or an internal error says nothing of how far the work got.
            return answer_to(failure, certain=its_own and status_of(failure) in (429, 503))
        if reply.truncated:
            raise bad_request(f"It is over the limit of {limits.BODY_BYTES} bytes.")

        links = _links(reply)
        if reply.status == 200:
            payload = read_result(Content(reply.headers.get("Content-Type"), reply.body))
            return Finished(Outcome.success(payload), links)
        if reply.status == 424:
            state = reply.headers.get("Nexus-Operation-State", "failed").lower()
            canceled, failure = read_operation_error(state, reply.body)
            return Finished(
                Outcome.of_failure(failure, "canceled" if canceled else "failed"), links
            )
        match parse_json(reply.body):
            case {"token": str(token)} if token and token.isprintable():
                return Started(token, links, await self._linked_workflow(call, links))
        raise bad_request("It has no operation token.")

    async def _linked_workflow(self, call: Call, links: tuple[Link, ...]) -> Workflow | None:
        """A link is followed only to a run on our cluster whose end is the operation's end."""
        for link in filter(None, map(sdk.temporal_link, links)):
            if not link.HasField("workflow_event"):
                continue
            event = link.workflow_event
            linked = Workflow(event.namespace, event.workflow_id, call.began_at)
            with suppress(HandlerError):
                run = await self.workflows.describe(linked, event.run_id)
                if run and workflows.is_ours(run, call.operation):
                    return workflows.adopted(run, call.operation, linked)
        return None


def _links(reply: Reply) -> tuple[Link, ...]:
    """A malformed link is no reason to lose an outcome."""
    with suppress(HandlerError):
        return parse_links(
            ", ".join(v for k, v in reply.headers.items() if k.lower() == "nexus-link")
        )
    return ()


def _unreachable(error: Unreachable) -> HandlerError:
    return unavailable(f"The upstream server is unavailable: {error}.")
