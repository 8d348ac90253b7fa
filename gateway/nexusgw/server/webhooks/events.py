"""What a delivery holds: the event, its ID, and the operation that it is for."""

from typing import Any
from urllib.parse import parse_qs

from msgspec import Struct
from temporalio.api.common.v1 import Payload

from nexusgw.base.sections import SetupError
from nexusgw.base.webhooks import InHeader, Place, Webhook, Webhooks
from nexusgw.protocol import limits
from nexusgw.protocol.content import BYTES, JSON, json_payload, make_payload, parse_media_type
from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.headers import Headers
from nexusgw.protocol.json_text import parse_json, to_utf8
from nexusgw.protocol.templates import text_at
from nexusgw.registry.principals import built_in_roles

_FORM = "application/x-www-form-urlencoded"
_FORM_FIELDS = 1000


class WebhookEvent(Struct, frozen=True):
    id: str
    operation: str
    payload: Payload


def check_operations(webhooks: Webhooks | None) -> None:
    """A built-in service asks what its caller may do, and a provider has no role or grant."""
    for name, webhook in (webhooks or {}).items():
        if built_in := built_in_roles().keys() & {webhook.operation, *webhook.by_type.values()}:
            raise SetupError(
                f"Webhook {name!r} cannot lead to {min(built_in)}, which needs a caller with an "
                "API key. Lead it to a handler of your own, and call the service from there."
            )


def read_event(webhook: Webhook, headers: Headers, body: bytes) -> WebhookEvent | None:
    """None if `by_type` does not list its type."""
    payload = _payload(headers.get("content-type", ""), body)
    value = None if payload is None else parse_json(payload.data)
    operation = webhook.operation or webhook.by_type.get(
        _text(webhook.type_place, "type", headers, value)
    )
    if operation is None:
        return None
    event_id = _text(webhook.id_place, "ID", headers, value)
    if len(event_id.encode()) > limits.REQUEST_ID_BYTES:
        raise bad_request(f"An event's ID may take at most {limits.REQUEST_ID_BYTES} bytes.")
    return WebhookEvent(event_id, operation, payload or make_payload(BYTES, body))


def _payload(content_type: str, body: bytes) -> Payload | None:
    """As JSON. None for a body of another kind, such as XML."""
    media = parse_media_type(content_type)
    if not body or (media.form != JSON and media.name not in (_FORM, "text/plain", "")):
        return None
    data = to_utf8(body, media.parameters.get("charset"))
    if media.form == JSON or data.lstrip().startswith((b"{", b"[")):
        return make_payload(JSON, data)
    if media.name != _FORM:
        return None
    try:
        charset = media.parameters.get("charset", "utf-8")
        form = parse_qs(data.decode(), True, False, charset, "strict", _FORM_FIELDS)
    except ValueError:
        raise bad_request(
            f"The form must have at most {_FORM_FIELDS} fields, in UTF-8 or the charset it names."
        ) from None
    match form:
        case {"payload": [text], **others} if not others and text.lstrip().startswith("{"):
            return make_payload(JSON, text.encode())  # As GitHub and Slack send it.
    return json_payload({name: each[0] if len(each) == 1 else each for name, each in form.items()})


def _text(place: Place, what: str, headers: Headers, value: Any) -> str:
    if isinstance(place, InHeader):
        text, where = headers.get(place.header), f"in the {place.header} header"
    else:
        text, where = text_at(value, place), f"at {place!r} in its body"
    if not text:
        raise bad_request(f"The event has no {what} {where}.")
    return text
