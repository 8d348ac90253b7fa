"""Checking a delivery's signature, and making one for a sample."""

import base64
import hmac
import re

from nexusgw.base.sections import Secret
from nexusgw.base.webhooks import Hmac, InHeader, Webhook, Webhooks
from nexusgw.outbound.signing import signing_key
from nexusgw.protocol.headers import Headers
from nexusgw.protocol.templates import substitute

_MILLISECONDS_FROM = 10**11  # As seconds, this is in the year 5138.


class BadSignature(Exception):
    """The message says what is wrong, and quotes nothing that was sent."""


def verify(webhook: Webhook, headers: Headers, body: bytes, now: float) -> None:
    scheme = webhook.hmac
    if not (given := _values(headers.get(scheme.header, ""), scheme.prefix)):
        raise BadSignature(f"The {scheme.header} header is missing, or holds no signature.")
    timestamp = _timestamp(scheme, headers)
    signed = _signed(webhook, headers, timestamp, body)
    for secret in filter(None, (webhook.secret, webhook.previous_secret)):
        expected = _signature(scheme, secret, signed)
        spelled = map(str.lower, given) if scheme.encoding == "hex" else given
        if any(hmac.compare_digest(expected, signature) for signature in spelled):
            break
    else:
        raise BadSignature(
            "The signature does not match. Check the secret, and that nothing changes the body."
        )
    if timestamp and abs(now - _seconds(timestamp)) > webhook.tolerance:
        raise BadSignature(
            f"The timestamp is over {webhook.tolerance:g} s from the gateway's clock."
        )


def sign(webhook: Webhook, headers: Headers, body: bytes, now: float) -> dict[str, str]:
    """The headers that the provider would add to these."""
    scheme, timestamp = webhook.hmac, str(int(now))
    signed = _signed(webhook, headers, timestamp, body)
    signature = scheme.prefix + _signature(scheme, webhook.secret, signed)
    if scheme.timestamp_prefix:
        return {scheme.header: f"{scheme.timestamp_prefix}{timestamp},{signature}"}
    dated = {scheme.timestamp_header: timestamp} if scheme.timestamp_header else {}
    return {scheme.header: signature, **dated}


def check_secrets(webhooks: Webhooks | None) -> None:
    """Raises a `SetupError` now, and not at the first event."""
    for webhook in (webhooks or {}).values():
        for secret in filter(None, (webhook.secret, webhook.previous_secret)):
            _signature(webhook.hmac, secret, b"")


def _values(header: str, prefix: str) -> list[str]:
    return re.findall(rf"(?:^|[\s,;]){re.escape(prefix)}([A-Za-z0-9+/=]+)", header)


def _timestamp(scheme: Hmac, headers: Headers) -> str:
    if not (scheme.timestamp_header or scheme.timestamp_prefix):
        return ""
    header = scheme.timestamp_header or scheme.header
    match _values(headers.get(header, ""), scheme.timestamp_prefix or ""):
        case [timestamp] if timestamp.isdecimal() and len(timestamp) < 16:
            return timestamp
    raise BadSignature(f"The {header} header must hold one timestamp, as a number.")


def _seconds(timestamp: str) -> float:
    return int(timestamp) / (1000 if int(timestamp) >= _MILLISECONDS_FROM else 1)


def _signed(webhook: Webhook, headers: Headers, timestamp: str, body: bytes) -> bytes:
    place = webhook.signed_id_place
    event_id = headers.get(place.header, "") if isinstance(place, InHeader) else ""
    parts = {"timestamp": timestamp, "id": event_id}
    around = webhook.hmac.signed.split("{body}")
    return body.join(substitute(text, parts.__getitem__).encode() for text in around)


def _signature(scheme: Hmac, secret: Secret, signed: bytes) -> str:
    key = signing_key(secret) if scheme.secret_encoding == "base64" else secret.read().encode()
    digest = hmac.digest(key, signed, scheme.algorithm)
    return digest.hex() if scheme.encoding == "hex" else base64.b64encode(digest).decode()
