"""An outside URL, as it is both checked and sent."""

import base64
import re
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from yarl import URL

_STRAY_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_AS_GIVEN = "%/?:@!$&'()*+,;=[]"


def parse_url(url: str) -> URL | None:
    """Without its credentials. The path and query keep their spelling, since it may be signed."""
    try:
        parsed, given = URL(url), urlsplit(url)
        if parsed.scheme not in ("http", "https") or not parsed.host:
            return None
        path = quote(_STRAY_PERCENT.sub("%25", given.path), safe=_AS_GIVEN)
        if not {".", ".."}.isdisjoint(map(unquote, path.split("/"))):
            path = parsed.raw_path  # Where it leads is what the allow-list must see.
        query = quote(given.query, safe=_AS_GIVEN)
        return URL(f"{parsed.origin()}{path}{'?' if query else ''}{query}", encoded=True)
    except ValueError:
        return None


def basic_authorization(url: str) -> str | None:
    """The URL's user and password as their bytes, where aiohttp would turn them into Latin-1."""
    given = urlsplit(url)
    if not (given.username or given.password):
        return None
    return basic(unquote_to_bytes(f"{given.username}:{given.password or ''}"))


def basic(pair: bytes) -> str:
    """The `Authorization` value for `USER:PASSWORD`."""
    return f"Basic {base64.b64encode(pair).decode()}"
