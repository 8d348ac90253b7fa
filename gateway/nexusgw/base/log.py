"""The gateway's logger."""

import logging
import secrets

log = logging.getLogger("nexusgw")


def log_fault(what: str, error: BaseException) -> str:
    """Log an unexpected exception, and return a reference that a reply may carry in its place."""
    reference = f"error ID {secrets.token_hex(6)}"
    log.error("%s (%s)", what, reference, exc_info=error)
    return reference
