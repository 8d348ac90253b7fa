"""Signing in, and telling the console's own forms from another site's.

The cookie holds the admin key itself, so no replica keeps a session and revoking the key ends it.
"""

from aiohttp import web
from yarl import URL

from nexusgw.protocol.errors import unauthorized
from nexusgw.server.console.rendering import redirect

_COOKIE = "nexusgw_key"
_HOME = "/console"


def secret_in(request: web.Request) -> str:
    return request.cookies.get(_COOKIE, "")


def signed_in(request: web.Request, secret: str) -> web.Response:
    response = redirect(way_back(request))
    # Behind a proxy, only the browser knows whether it speaks TLS.
    secure = request.secure or request.headers.get("Origin", "").startswith("https://")
    response.set_cookie(_COOKIE, secret, path=_HOME, httponly=True, samesite="Lax", secure=secure)
    return response


def signed_out() -> web.Response:
    response = redirect(_HOME)
    response.del_cookie(_COOKIE, path=_HOME)
    return response


def way_back(request: web.Request, otherwise: str = _HOME) -> str:
    """The page that was asked for, or that a form names in `?back=`. It is never another site's."""
    wanted = request.raw_path if request.method == "GET" else request.query.get("back", "")
    is_ours = wanted.startswith(f"{_HOME}/") and wanted.isascii() and wanted.isprintable()
    return wanted if is_ours else otherwise


def require_same_origin(request: web.Request, public_url: str) -> None:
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
