"""One try at each kind of destination. Secrets are read here, and go nowhere but the request."""

import html
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from nexusrpc import HandlerError

from nexusgw import Caller
from nexusgw.extension.protocol import JSON, chain, make_payload, quoted, unauthorized
from nexusgw.extension.service import (
    Host,
    NotAllowed,
    Outage,
    Reply,
    TryResult,
    Unreachable,
    log_fault,
)
from nexusgw.extension.settings import Secret, SetupError
from nexusgw.extension.storage import object_key
from nexusgw_services.pipeline.erasure import StoredObjects
from nexusgw_services.pipeline.language.graph import InvalidPipeline
from nexusgw_services.pipeline.language.templates import render
from nexusgw_services.pipeline.language.values import Data, as_string, to_json
from nexusgw_services.pipeline.records import Parcel, Problem, Setback
from nexusgw_services.pipeline.settings import PipelineSettings
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.targets import Http, Nexus, Object, PipelineTarget, Slack

SEND_STEP = "TransformationWorkflow-send_to_destination"

_TIMEOUT_SECONDS = 8  # The outbox gives the handler of a message 10 s.
_SLACK_CHARACTERS = 40_000  # Slack cuts a message off here.
# Slack gives these under a 200. Any other error there is final.
_SLACK_BUSY = {
    "ratelimited",
    "rate_limited",
    "request_timeout",
    "service_unavailable",
    "org_login_required",
    "team_added_to_org",
}
_SLACK_MAY_HAVE_POSTED = {"internal_error", "fatal_error"}

_escape = partial(html.escape, quote=False)  # Slack wants exactly &, < and > escaped.


class DestinationError(Exception):
    """An answer that is no success. Its body stays out, since it may echo a secret."""

    def __init__(self, answer: TryResult, *, maybe_done: bool) -> None:
        super().__init__(answer.text)
        self.answer, self.maybe_done = answer, maybe_done


class OperationFailed(Exception):
    """The outcome of every try under this key, whatever became of each."""


def slack_text(target: Slack, data: Data) -> str:
    """No event can mention a channel or forge a link."""
    if target.template and target.action != "message":
        return render(target.template, data, _escape, _SLACK_CHARACTERS)
    return _escape(as_string(data))[:_SLACK_CHARACTERS]


class Destinations:
    def __init__(self, host: Host, source: Source, objects: StoredObjects) -> None:
        self._host = host
        self._objects = objects
        self._source = source

    async def send(self, target: PipelineTarget, parcel: Parcel) -> Setback | None:
        try:
            match target:
                case Http():
                    await self._http(target, parcel)
                case Slack():
                    await self._slack(target, parcel)
                case Object():
                    await self._object(parcel)
                case Nexus():
                    await self._nexus(target, parcel)
        except Exception as error:
            return _setback(error)
        return None

    async def _http(self, target: Http, parcel: Parcel) -> None:
        headers = {"content-type": "application/json", "idempotency-key": parcel.key}
        for name, value in target.headers.items():
            headers[name.lower()] = value.read() if isinstance(value, Secret) else value
        body = parcel.deliveries[0].json
        if target.batch_size:  # Each has its own key, since a dead letter is sent again alone.
            items = (
                f'{{"idempotencyKey":"{d.key}","messageId":{to_json(d.message_id)},'
                f'"log_data":{d.json}}}'
                for d in parcel.deliveries
            )
            body = f"[{','.join(items)}]"
        try:
            await self._post(target.url, headers, body)
        except DestinationError as error:
            # Under the Idempotency-Key draft, a 409 to a retry says that an earlier try still runs.
            if error.answer.status == 409 and (parcel.tries or parcel.in_doubt):
                error.answer = replace(error.answer, final=False)
            raise

    async def _slack(self, target: Slack, parcel: Parcel) -> None:
        if target.token is not None:
            token = target.token.read()
        else:
            token = await self._source.slack_token(parcel.address, target.connector_id or "")
        text = slack_text(target, json.loads(parcel.deliveries[0].json))
        reply = await self._post(
            f"{self._host.settings_of(PipelineSettings).pipeline.slack_url}/chat.postMessage",
            {"Authorization": f"Bearer {token}", "Content-Type": "application/json; charset=utf-8"},
            to_json({"channel": target.channel, "text": text}),
            reply_bytes=2**21,  # Slack's answer repeats the message, more than once.
        )
        try:
            answer = json.loads(reply.body)
            if answer["ok"] is True:
                return
            code = str(answer["error"])
        except (ValueError, KeyError, TypeError):
            code = "internal_error"
        final = code not in _SLACK_BUSY | _SLACK_MAY_HAVE_POSTED
        raise DestinationError(
            TryResult(f"Slack answered {quoted(code)}", None, final, reply.retry_after),
            maybe_done=code in _SLACK_MAY_HAVE_POSTED,
        )

    async def _object(self, parcel: Parcel) -> None:
        key = object_key("events", *parcel.address, parcel.target, f"{parcel.key}.jsonl")
        lines = "".join(f"{delivery.json}\n" for delivery in parcel.deliveries)
        await self._objects.put_archive(key, lines.encode(), parcel.operation_id)

    async def _nexus(self, target: Nexus, parcel: Parcel) -> None:
        if target.key is None and self._host.settings.keys_required:
            raise unauthorized("The target names no API key, and this gateway needs one.")
        operation = await self._host.submit(
            target.endpoint,
            target.service,
            target.operation,
            make_payload(JSON, parcel.deliveries[0].json.encode()),
            request_id=parcel.key,
            data_of=parcel.operation_id,
            caller=Caller(key=target.key),
        )
        operation = await self._host.wait(
            operation, _TIMEOUT_SECONDS, lambda op: op.outcome or op.asynchronous or op.error
        )
        if operation.asynchronous or operation.state == "succeeded":
            return
        if operation.outcome is None:  # The gateway goes on trying, and our next try joins it.
            raise DestinationError(
                TryResult("The operation has not finished", None), maybe_done=True
            )
        if operation.closed_by is not None:  # Otherwise its outcome is unknown, and a letter.
            failure = operation.outcome.failure
            raise OperationFailed(": ".join(link.message for link in chain(failure)))

    async def _post(
        self, url: str, headers: Mapping[str, str], body: str, reply_bytes: int | None = None
    ) -> Reply:
        reply = await self._host.outbound.post(
            url, headers, body.encode(), timeout=_TIMEOUT_SECONDS, reply_bytes=reply_bytes
        )
        answer = TryResult.of_status(reply.status, reply.retry_after)
        if not answer.accepted:
            # A 409 often says that the key has been seen, and a redirect may follow the work.
            refused = 400 <= reply.status < 500 and reply.status != 409
            raise DestinationError(answer, maybe_done=not refused)
        return reply


def _setback(error: Exception) -> Setback:
    problem = Problem.of(error, SEND_STEP)
    match error:
        case DestinationError(answer=answer):
            return Setback(
                problem, answer.final, error.maybe_done, answer.final, answer.retry_after
            )
        case OperationFailed():
            return Setback(problem, final=True, refused=True, ends_doubt=True)
        case NotAllowed() | InvalidPipeline():
            return Setback(problem, final=True)
        case Unreachable():
            return Setback(problem, maybe_done=error.maybe_sent)
        case HandlerError():
            return Setback(problem, final=not error.retryable)
        case SetupError():  # A secret that is missing here may be there on the next try.
            return Setback(problem)
        case Outage():
            return Setback(problem, maybe_done=True)
    message = f"An unexpected error ({log_fault('A delivery failed', error)})."
    return Setback(Problem(problem.type, message, problem.stack, SEND_STEP), maybe_done=True)
