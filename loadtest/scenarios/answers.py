"""What a scenario sends, and which answers are right."""

import json
from typing import Any


class WrongAnswer(Exception):
    """Locust groups failures by their text."""


def filled(template: str, request_id: str) -> Any:
    """JSON in which `{id}` stands for the request ID, so that no two calls have one answer."""
    return json.loads(template.replace("{id}", request_id))


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise WrongAnswer(complaint)


def check(body: bytes, expected: Any) -> Any:
    """Gives the answer's value."""
    try:
        answer = json.loads(body or "null")
    except ValueError:
        raise WrongAnswer(f"Expected JSON, got {body[:200]!r}") from None
    if not matches(answer, expected):
        raise WrongAnswer(f"Expected {json.dumps(expected)}, got {json.dumps(answer)[:300]}")
    return answer


def matches(answer: Any, expected: Any) -> bool:
    """An object may have more fields than expected, such as an ID that the handler made up."""
    match answer, expected:
        case dict(), dict():
            return all(k in answer and matches(answer[k], v) for k, v in expected.items())
        case list(), list():
            return len(answer) == len(expected) and all(map(matches, answer, expected))
    return answer == expected and isinstance(answer, bool) == isinstance(expected, bool)
