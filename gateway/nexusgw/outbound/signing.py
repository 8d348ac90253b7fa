"""Standard Webhooks signatures."""

import base64
import hmac
from collections.abc import Sequence
from contextlib import suppress

from nexusgw.base.settings import Secret, SetupError

_KEY_BYTES = 16  # Any shorter, and one signed callback is enough to guess it.


class Signer:
    """Signs with every secret, so that receivers can change over at their own pace."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = secrets
        self._keys()  # A bad secret stops the start, not the first callback.

    def headers(self, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
        if not self._secrets:
            return {}
        signed = f"{message_id}.{timestamp}.".encode() + body
        digests = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self._keys())
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": " ".join(f"v1,{digest.decode()}" for digest in digests),
        }

    def _keys(self) -> list[bytes]:
        return [signing_key(secret) for secret in self._secrets]


def signing_key(secret: Secret) -> bytes:
    encoded = secret.read().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= _KEY_BYTES:
            return key
    raise SetupError(
        f"A signing secret must be at least {_KEY_BYTES} bytes in base64, with or without "
        "whsec_ before it. Make one with: openssl rand -base64 32"
    )
