"""A failure in one line, for a person."""

from temporalio.api.failure.v1 import Failure

from nexusgw.protocol.failures import chain

# Python's SDK puts this around any `ApplicationError`, retryable or not.
_WRAPPER = "Handler failed with non-retryable application error"


def explained(failure: Failure) -> str:
    """Its message and those of its causes, each said once."""
    messages = (link.message[:500] for link in chain(failure) if link.message != _WRAPPER)
    return ": ".join(dict.fromkeys(filter(None, messages)))
