"""Standard Webhooks signatures."""

import base64
import binascii
import hmac
from collections.abc import Sequence

from nexusgw.settings import Secret, SetupError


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
        encoded = [secret.read().removeprefix("whsec_").rstrip("=") for secret in self._secrets]
        try:
            return [base64.b64decode(e + "=" * (-len(e) % 4), validate=True) for e in encoded]
        except (binascii.Error, ValueError):
            raise SetupError(
                "A signing secret must be base64, with or without whsec_ before it. "
                "Make one with: openssl rand -base64 32"
            ) from None
