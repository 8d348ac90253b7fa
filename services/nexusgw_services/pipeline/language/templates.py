"""Text with `{{ $.a.b }}` placeholders."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from nexusgw_services.pipeline.language.paths import Path
from nexusgw_services.pipeline.language.values import Data, as_string

_PIECE = re.compile(r"(\\\$)|\{\{\s*(\$[.[][^{}]*)\}\}")


def render(template: str, data: Data, escape: Callable[[str], str], limit: int) -> str:
    """Values are escaped, and never read as placeholders. The author's own text is left alone."""
    text = ""
    for piece in _pieces(template, data, escape):
        text += piece
        if len(text) >= limit:
            break
    return text[:limit]


def placeholders(template: str) -> list[Path]:
    return [_path(match[2]) for match in _PIECE.finditer(template) if match[2]]


@lru_cache(maxsize=1024)
def _path(text: str) -> Path:
    try:
        return Path.of(text.rstrip()).singular()
    except ValueError as error:
        return Path(text, (text,), flaw=str(error))


def _pieces(template: str, data: Data, escape: Callable[[str], str]) -> Iterator[str]:
    end = 0
    for match in _PIECE.finditer(template):
        yield template[end : match.start()]
        if match[1]:
            yield "$"
        else:
            value = _path(match[2]).read(data)
            yield match[0] if value is None else escape(as_string(value))
        end = match.end()
    yield template[end:]
