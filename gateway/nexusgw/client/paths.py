"""Operations' names, and the paths of the gateway's routes."""

from urllib.parse import quote, unquote


def split_name(text: str) -> tuple[str | None, str, str] | None:
    """The three parts of `[ENDPOINT/]SERVICE/OPERATION`, or None if the text is not that."""
    names = [unquote(name) for name in text.strip().strip("/").split("/", 2)]
    if len(names) < 2 or not all(names):
        return None
    return names[0] if len(names) == 3 else None, names[-2], names[-1]


def segment(name: str) -> str:
    return quote(name, safe="", errors="surrogateescape")


def operation_path(endpoint: str, service: str, operation: str) -> str:
    return f"/nexus/endpoints/{segment(endpoint)}/services/{segment(service)}/{segment(operation)}"


def token_path(token: str) -> str:
    return f"/operations/{segment(token.strip())}"
