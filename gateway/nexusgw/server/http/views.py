"""Records as the API shows them. No secret and no payload is in any of these."""

from collections.abc import Sequence
from typing import Any

from nexusgw.engine.waits import Wait
from nexusgw.ledger.records import Delivery, Operation
from nexusgw.protocol.times import format_time
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.keys import Key
from nexusgw.server.gateway import Gateway
from nexusgw.server.story.answers import Story
from nexusgw.server.story.timeline import timeline
from nexusgw.temporal.registry import services_url

View = dict[str, Any]


def operation_view(operation: Operation) -> View:
    route, workflow, cancel = operation.route, operation.workflow, operation.cancel
    caller, outcome = operation.caller, operation.outcome
    return {
        "token": operation.token,
        "state": operation.state,
        "endpoint": route.endpoint,
        "endpoint_id": route.endpoint_id,
        "service": route.service,
        "operation": route.operation,
        "request_id": operation.request_id,
        "caller": {"key": caller.key, "namespace": caller.namespace}
        | (
            {"claimed_namespace": caller.claimed_namespace, "polled": True} if caller.polled else {}
        ),
        "caller_workflow": operation.origin and operation.origin._asdict(),
        "rerun_of": operation.rerun_of,
        "attempts": operation.attempts,
        "created_at": time_view(operation.created_at),
        "accepted_at": time_view(operation.accepted_at),
        "deadline": time_view(operation.deadline),
        "closed_at": time_view(operation.closed_at),
        "erased_at": time_view(operation.erased_at),
        "failure": outcome.failure.message if outcome and outcome.state != "succeeded" else None,
        "cancel": cancel
        and {
            "requested_at": time_view(cancel.requested_at),
            "pending": cancel.due_at is not None and outcome is None,
            "refusal": cancel.refusal,
        },
        "workflow": workflow
        and {"namespace": workflow.namespace, "id": workflow.id, "run_id": workflow.run_id},
        "links": [{"url": link.url, "type": link.type} for link in operation.links],
    }


def wait_view(wait: Wait | None, of: Operation, *, names_others: bool = True) -> View | None:
    """The operation ahead may be another caller's, which only some may know of."""
    if wait is None:
        return None
    ahead = wait.behind
    is_shown = names_others or (ahead and ahead.caller.key == of.caller.key)
    return {
        "reason": wait.reason,
        "pattern": wait.pattern,
        "since": time_view(wait.since),
        "until": time_view(wait.until),
        "behind": ahead.token if ahead and is_shown else None,
    }


def callbacks_view(operation: Operation, deliveries: Sequence[Delivery]) -> list[View]:
    """Until there is an outcome to send, a callback is `waiting`."""
    views: list[View] = [
        {"url": c.destination, "state": "waiting", "tries": 0, "answer": None, "next_try_at": None}
        for c in operation.callbacks
    ]
    for sent in (sent for sent in deliveries if sent.position < len(views)):
        views[sent.position].update(
            state=sent.state,
            tries=sent.tries,
            answer=sent.answer,
            next_try_at=time_view(sent.due_at),
        )
    return views


def story_view(story: Story) -> View:
    settled = story.settlement
    answers = {"ran": story.ran, "outcome": story.came, "heard": story.heard}
    return {
        **{name: {"answer": a.headline, "detail": a.detail} for name, a in answers.items()},
        "handler_runs": story.runs,
        "unknown": story.is_unknown,
        "settled": settled
        and {
            "done": settled.about == "done",
            "note": settled.detail,
            "by": settled.actor,
            "at": time_view(settled.at),
        },
        "reruns": [{"token": rerun.token, "state": rerun.state} for rerun in story.reruns],
        "timeline": [
            {"at": time_view(m.at), "text": m.text, "detail": m.detail, "token": m.token or None}
            for m in timeline(story)
        ],
    }


def endpoint_view(gateway: Gateway, endpoint: Endpoint) -> View:
    return {
        "id": endpoint.id,
        "version": endpoint.version,
        **endpoint.spec(),
        "built_in": endpoint.built_in,
        **({"paused": endpoint.paused} if endpoint.paused else {}),
        "url": str(services_url(gateway.settings.url, endpoint)),
    }


def key_view(gateway: Gateway, key: Key) -> View:
    names = {endpoint.id: endpoint.name for endpoint in gateway.registry.all()}
    grants = (grant.partition("/") for grant in key.allow)
    now = gateway.ledger.now()
    return {
        "name": key.name,
        "active": key.is_active(now),
        "role": key.role,
        "admin": key.admin,
        "temporal": key.temporal,
        "allow": [f"{names.get(endpoint, endpoint)}/{rest}" for endpoint, _, rest in grants],
        "organisations": key.organisations,
        "secrets": [
            {"created_at": time_view(c.created_at), "expires_at": time_view(c.expires_at)}
            for c in key.credentials
            if c.expires_at is None or c.expires_at > now
        ],
    }


def time_view(milliseconds: int | None) -> str | None:
    return None if milliseconds is None else format_time(milliseconds)
