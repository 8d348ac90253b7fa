"""Handler errors: the request was not handled. Each type has one HTTP status."""

from collections.abc import Iterable

from nexusrpc import HandlerError, HandlerErrorType
from pydantic import ValidationError

STATUS = {
    "BAD_REQUEST": 400,
    "UNAUTHENTICATED": 401,
    "UNAUTHORIZED": 403,
    "NOT_FOUND": 404,
    "REQUEST_TIMEOUT": 408,
    "CONFLICT": 409,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "NOT_IMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "UPSTREAM_TIMEOUT": 520,
}


class Overloaded(HandlerError):
    """A limit was reached. The caller should come back after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message, type=HandlerErrorType.RESOURCE_EXHAUSTED)
        self.retry_after = retry_after


class StillRunning(HandlerError):
    """The caller's time is up, but the attempt goes on."""

    def __init__(self, token: str, *, waiting: bool = False) -> None:
        state = "The call is waiting for its turn" if waiting else "The handler is still running"
        message = f"{state}. Send the same request ID again to wait for it."
        super().__init__(message, type=HandlerErrorType.REQUEST_TIMEOUT)
        self.token = token


class RequestIdReused(HandlerError):
    """The gateway's own conflict, as opposed to one that a handler raises."""

    def __init__(self, request_id: str) -> None:
        super().__init__(
            f"Request ID {quoted(request_id)} was already used with a different input. "
            "Send the same input, or a new request ID.",
            type=HandlerErrorType.CONFLICT,
        )


class ShutOut(HandlerError):
    """Temporal answers, but has no such namespace or refuses the gateway. An operator must act."""


class NotReached(HandlerError):
    """An error that came before the work began, so that the attempt surely did none."""

    def __init__(self, error: HandlerError) -> None:
        super().__init__(
            error.message, type=error.type, retryable_override=error.retryable_override
        )


class OutcomeUnknown(Exception):
    """Nobody will ever be able to tell whether the operation's work was done.

    A target raises it with the reason, as a clause. The client raises it with the gateway's whole
    message, and says which operation it is about.
    """

    request_id: str | None = None
    token: str | None = None


def bad_request(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.BAD_REQUEST)


def unauthenticated(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.UNAUTHENTICATED)


def unauthorized(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.UNAUTHORIZED)


def not_found(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.NOT_FOUND)


def request_timeout(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.REQUEST_TIMEOUT)


def conflict(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.CONFLICT)


def internal(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.INTERNAL)


def not_implemented(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.NOT_IMPLEMENTED)


def unavailable(message: str) -> HandlerError:
    return HandlerError(message, type=HandlerErrorType.UNAVAILABLE)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> HandlerError:
    choices = ", ".join(sorted(known)) or "none"
    return not_found(f"Unknown {kind} {quoted(name)}. Known {kind}s: {choices}.")


def quoted(text: str) -> str:
    """A caller's text, made short and printable for a message."""
    return repr(text if len(text) <= 80 else text[:80] + "...")


def describe_invalid(error: ValidationError) -> str:
    """The first few problems, each with its field. The values stay out: they may be secret."""
    problems = []
    for problem in error.errors()[:3]:
        field = ".".join(map(str, problem["loc"]))[:120]
        text = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            text = "unknown name"
        problems.append(f"{field}: {text}" if field else text)
    return "; ".join(problems)
