"""A PostgreSQL URL as libpq and hosted providers write it, in the terms that asyncpg knows.

asyncpg sends every parameter that it does not know to the server, which refuses the connection.
"""

import ssl
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from nexusgw.base.log import log
from nexusgw.base.settings import SetupError

_CONNECT_SECONDS = 10
# The gateway finds dead connections by its own pings, and sizes its own pools.
_NOT_NEEDED = frozenset(
    {"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"}
    | {"fallback_application_name", "load_balance_hosts", "sslcompression", "sslsni"}
    | {"connection_limit", "pool_timeout", "pgbouncer", "supa", "uselibpqcompat"}
)
# What happens anyway. Any other value of these asks for something that would not be done.
_DEFAULTS = {"gssencmode": ("disable", "prefer"), "schema": ("public",)}


def connect_options(url: str) -> dict[str, Any]:
    base, _, query = url.partition("?")
    given = {
        name: value
        for name, value in parse_qsl(query)
        if name not in _NOT_NEEDED and value not in _DEFAULTS.get(name, ())
    }
    options: dict[str, Any] = {"timeout": _seconds(given.pop("connect_timeout", "0"))}
    if given.get("sslrootcert") == "system":  # In libpq this also means verify-full.
        options["ssl"] = _system_roots(given)
    is_verified = "ssl" in options or given.get("sslmode") == "verify-full"
    if given.pop("channel_binding", "") == "require" and not is_verified:
        log.warning(
            "The PostgreSQL driver cannot do channel_binding. To have the server's identity "
            "checked, put sslmode=verify-full&sslrootcert=system in the database URL."
        )
    return {"dsn": f"{base}?{urlencode(given, quote_via=quote)}".removesuffix("?"), **options}


def _seconds(connect_timeout: str) -> int:
    try:
        return max(int(connect_timeout), 0) or _CONNECT_SECONDS
    except ValueError:
        raise SetupError("connect_timeout in the database URL must be whole seconds.") from None


def _system_roots(given: dict[str, str]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if "sslcert" in given:
        context.load_cert_chain(given["sslcert"], given.get("sslkey"), given.get("sslpassword"))
    return context
