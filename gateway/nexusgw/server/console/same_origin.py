"""Telling the console's own forms and addresses from another site's."""

from urllib.parse import parse_qsl

from aiohttp import web
from yarl import URL

from nexusgw.base.settings import Settings
from nexusgw.protocol.errors import unauthorized
from nexusgw.server.http.bodies import read_body

_HOME = "/console"


def way_back(request: web.Request, otherwise: str = _HOME) -> str:
    """The page that was asked for, or that a form names in `?back=`."""
    wanted = request.query.get("back", "") if request.method == "POST" else request.raw_path
    return own_page(wanted, otherwise)


def own_page(wanted: str, otherwise: str = _HOME) -> str:
    """A path to send a browser to. It is never another site's, nor a step of signing in."""
    is_ours = wanted.startswith(f"{_HOME}/") and wanted.isascii() and wanted.isprintable()
    return wanted if is_ours and not wanted.startswith(f"{_HOME}/sign-") else otherwise


def referring_path(request: web.Request) -> str:
    """The console's pages tell only their own site where a form was."""
    _, _, path = request.headers.get("Referer", "").partition("://")[2].partition("/")
    return f"/{path}"


async def read_form(request: web.Request, settings: Settings) -> dict[str, str]:
    """The fields of a POST that are not empty."""
    if request.method in ("GET", "HEAD"):
        return {}
    _require_same_origin(request, settings.url)
    body = await read_body(request, settings.limits.read_timeout)
    fields = parse_qsl(body.decode(errors="replace"))
    return {name: value.replace("\r\n", "\n") for name, value in fields}


def _require_same_origin(request: web.Request, public_url: str) -> None:
    """Browsers send `Sec-Fetch-Site` only over TLS and to loopback, and `Origin` with any POST."""
    if (site := request.headers.get("Sec-Fetch-Site")) is not None:
        is_ours = site == "same-origin"
    else:
        origin = request.headers.get("Origin", "")
        is_ours = origin == str(URL(public_url).origin()) or (
            origin.partition("://")[2] == request.headers.get("Host", "?")
        )
    if not is_ours:
        raise unauthorized(
            "This form did not come from the console. Open the page there, and send it again."
        )
