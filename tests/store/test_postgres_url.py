"""Database URLs as hosted providers print them."""

import ssl

import pytest

from nexusgw.base.settings import SetupError
from nexusgw.store.connect import connect
from nexusgw.store.postgres_url import connect_options


def with_query(url, query):
    return f"{url}{'&' if '?' in url else '?'}{query}"


async def test_what_only_a_client_reads_is_kept_from_the_server(postgres, caplog):
    query = (
        "channel_binding=require&connect_timeout=5&keepalives=1&keepalives_idle=30&schema=public"
        "&gssencmode=disable&pgbouncer=true&options=-c%20work_mem%3D5MB&"
    )
    database = await connect(with_query(postgres, query))
    try:
        assert (await database.fetch("SHOW work_mem"))[0][0] == "5MB"
    finally:
        await database.close()
    assert caplog.text.count("cannot do channel_binding") == 1


def test_the_systems_roots_verify_the_server(caplog):
    options = connect_options("postgres://db/x?sslrootcert=system&channel_binding=require")
    assert (options["ssl"].verify_mode, options["ssl"].check_hostname) == (ssl.CERT_REQUIRED, True)
    assert not caplog.text


def test_connect_timeout_is_in_whole_seconds():
    assert connect_options("postgres://db/x?connect_timeout=3")["timeout"] == 3
    with pytest.raises(SetupError, match="connect_timeout"):
        connect_options("postgres://db/x?connect_timeout=3s")
