"""The paths of the gateway's routes."""

from urllib.parse import quote


def segment(name: str) -> str:
    return quote(name, safe="", errors="surrogateescape")


def operation_path(endpoint: str, service: str, operation: str) -> str:
    return f"/nexus/endpoints/{segment(endpoint)}/services/{segment(service)}/{segment(operation)}"


def token_path(token: str) -> str:
    return f"/operations/{segment(token.strip())}"
