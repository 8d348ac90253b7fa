"""The secrets that the gateway presents to a target."""

from nexusgw.base.log import log_fault
from nexusgw.base.settings import Secret, SetupError
from nexusgw.protocol.errors import unavailable


def authorization(credential: Secret | None) -> dict[str, str]:
    return {"authorization": f"Bearer {read_secret(credential)}"} if credential else {}


def read_secret(secret: Secret) -> str:
    """Where the secret is kept goes to the log, and not to the caller."""
    try:
        return secret.read()
    except SetupError as error:
        reference = log_fault("A target's secret cannot be read", error)
        raise unavailable(f"The target's secret cannot be read ({reference}).") from None
