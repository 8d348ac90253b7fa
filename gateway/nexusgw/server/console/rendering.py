"""Templates, static files, and the headers that every page carries."""

import hashlib
import json
from functools import cache
from importlib.resources import files
from typing import Any, Literal
from urllib.parse import quote, unquote

from aiohttp import web
from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader, StrictUndefined

from nexusgw.base import services
from nexusgw.server.console import formats
from nexusgw.server.console.sections import sections
from nexusgw.server.http.errors import error_response

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # Tokens are in URLs.
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
_NOTICE = "nexusgw_notice"
_ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def render(template: str, status: int = 200, /, **values: Any) -> web.Response:
    html = _environment().get_template(f"{template}.html").render(values)
    body = html.encode(errors="backslashreplace")  # JSON can spell half a surrogate pair.
    return web.Response(
        status=status, body=body, content_type="text/html", charset="utf-8", headers=_HEADERS
    )


def redirect(
    path: str, notice: str = "", tone: Literal["good", "doubt", "bad"] = "good"
) -> web.Response:
    """The next page shows the notice. It is a cookie, so that a reload or Back does not."""
    response = web.Response(status=303, headers={**_HEADERS, "Location": path})
    if notice:
        value = quote(f"{tone} {notice}".encode(errors="replace")[:1000], safe="")
        response.set_cookie(_NOTICE, value, path="/console", max_age=60, httponly=True)
    return response


def render_with_notice(
    request: web.Request, template: str, status: int, /, **values: Any
) -> web.Response:
    """What a script fetches in the background leaves the notice for the page that it is for."""
    if "Nexusgw-Script" in request.headers or _NOTICE not in request.cookies:
        return render(template, status, request=request, **values)
    notice = unquote(request.cookies[_NOTICE]).partition(" ")[::2]
    response = render(template, status, request=request, notice=notice, **values)
    response.del_cookie(_NOTICE, path="/console")
    return response


def status_and_message(error: Exception) -> tuple[int, str]:
    """The status and the message that the API would answer with."""
    reply = error_response(error)
    return reply.status, json.loads(reply.text or "")["message"]


async def asset(request: web.Request) -> web.Response:
    """The sign-in page needs these, so they need no key."""
    if (name := request.match_info["name"]) not in _ASSETS:
        raise web.HTTPNotFound
    # In a rollout, a page from one build may ask a replica of the other.
    is_current = request.raw_path == _asset_url(name)
    kept = {"Cache-Control": "max-age=31536000, immutable"} if is_current else {}
    return web.Response(body=_content(name), content_type=_ASSETS[name], headers=_HEADERS | kept)


@cache
def _content(name: str) -> bytes:
    return (files("nexusgw.server.console") / "static" / name).read_bytes()


@cache
def _asset_url(name: str) -> str:
    return f"/console/static/{name}?{hashlib.sha256(_content(name)).hexdigest()[:12]}"


@cache
def _environment() -> Environment:
    theirs = {
        name: PackageLoader(f"nexusgw_services.{name}") for name in services.folders("templates")
    }
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("nexusgw.server.console"), PrefixLoader(theirs)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(formats.FILTERS)
    environment.globals.update(asset=_asset_url, url=formats.url, workflow_url=formats.workflow_url)
    environment.globals.update(
        sections=[(section.path, section.title, section.role) for section in sections()],
        categories={name: texts for s in sections() for name, texts in s.categories.items()},
    )
    return environment
