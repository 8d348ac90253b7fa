import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError

from nexusgw.protocol.callbacks import TemporalCallbackURL, completion_headers
from nexusgw.protocol.durations import format_duration, parse_duration
from nexusgw.protocol.headers import read_headers
from nexusgw.protocol.start import parse_start

HOOK = "http://127.0.0.1:1/hook"


def start(headers, callback=None, from_temporal=False):
    return parse_start(read_headers(headers.items()), b"", callback, from_temporal=from_temporal)


@pytest.mark.parametrize(
    ("text", "seconds"), [("9999ms", 9.999), ("1.5m", 90), (" 30 S ", 30), ("2h", 7200), ("0s", 0)]
)
def test_timeouts_are_read_in_any_unit(text, seconds):
    request = start({"Request-Timeout": text, "Operation-Timeout": text})
    assert request.request_timeout == request.operation_timeout == pytest.approx(seconds)


@pytest.mark.parametrize("name", ["Request-Timeout", "Operation-Timeout"])
@pytest.mark.parametrize("text", ["30", "-1s", "1e9s", "nans", "1,5s", "1s, 2s"])
def test_a_bad_timeout_names_its_header(name, text):
    with pytest.raises(HandlerError, match=f"{name} is .*such as 30s"):
        start({name: text})


@given(st.integers(0, 10**10))
def test_a_duration_reads_back_as_written(milliseconds):
    assert round(parse_duration(format_duration(milliseconds / 1000)) * 1000) == milliseconds


@pytest.mark.parametrize(
    ("headers", "callback", "hold"),
    [
        ({}, None, math.inf),
        ({"Request-Timeout": "10s"}, None, 10),
        ({"Request-Timeout": "10s"}, HOOK, 2),
        ({"Request-Timeout": "3s"}, HOOK, 1.5),
        ({"Prefer": "respond-async, wait=20"}, HOOK, 20),
        ({"Prefer": "wait=20", "Request-Timeout": "10s"}, HOOK, 9),
        ({"Prefer": "return=minimal, Respond-Async"}, None, 2),
        ({"Prefer": "respond-async, wait=1"}, None, 1),
        ({"Prefer": "respond-async, wait=0"}, None, 0.001),
        ({"Prefer": "wait=9999"}, HOOK, 300),
    ],
)
def test_a_caller_is_held_for_less_than_its_timeout(headers, callback, hold):
    assert start(headers, callback).hold(starts_workflow=False) == hold


@pytest.mark.parametrize(
    ("headers", "request_id"),
    [
        ({"Nexus-Request-Id": "n"}, "n"),
        ({"Nexus-Request-Id": "n", "IDEMPOTENCY-KEY": "k"}, "k"),
        ({"Nexus-Request-Id": "n", "Idempotency-Key": ' "k" '}, "k"),
        ({"Nexus-Request-Id": "n", "Idempotency-Key": ""}, "n"),
        ({"Nexus-Request-Id": " "}, None),
    ],
)
def test_the_idempotency_key_outranks_the_request_id(headers, request_id):
    assert start(headers).request_id == request_id


def test_a_handler_sees_only_the_callers_own_headers():
    hidden = ["Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "Host", "TE", "X-Hop"]
    headers = dict.fromkeys([*hidden, "Content-Language", "Nexus-Callback-Token"], "x")
    request = start(headers | {"Connection": "close, X-Hop", "X-Tenant": "é"})
    assert request.headers == {"x-tenant": "é"}


def test_repeated_headers_are_joined():
    assert read_headers([("A", "1"), ("a", "2")]) == {"a": "1, 2"}


def test_a_callback_gets_its_headers_but_none_that_the_gateway_writes():
    ours = ["Host", "Content-Type", "Nexus-Operation-State", "Webhook-Signature", ""]
    names = ["Token", "Temporal-Callback-Token", *ours]
    headers = {f"Nexus-Callback-{name}": "x" for name in names}
    assert set(start(headers, HOOK).callback.headers) == {"token", "temporal-callback-token"}
    assert set(start(headers, HOOK, True).callback.headers) == {"temporal-callback-token"}


def test_only_an_old_temporal_gets_the_old_form_of_failures():
    assert start({}, HOOK, True).reader.old_failures
    assert not start({"Temporal-Nexus-Failure-Support": "true"}, HOOK, True).reader.old_failures
    assert not start({}, HOOK).reader.old_failures


@pytest.mark.parametrize(
    ("url", "namespace"),
    [
        ("https://t.example/namespaces/a%20b/nexus/callback", "a b"),
        ("https://t.example/namespaces/a/nexus/callback?x", None),
        ("https://t.example/namespaces/a/b/nexus/callback", None),
        ("https://t.example/namespaces/%2e%2e/nexus/callback", None),
        ("https://t-example/namespaces/a/nexus/callback", None),
        ("http://127.0.0.1:1/namespaces/a/nexus/callback", None),
    ],
)
def test_temporals_callback_url_must_match_exactly(url, namespace):
    template = "https://t.example/namespaces/{namespace}/nexus/callback"
    assert TemporalCallbackURL(template, on_loopback=True).namespace_in(url) == namespace


def test_times_on_a_callback_have_the_formats_that_temporal_takes():
    headers = completion_headers("t", "failed", 0, 1500)
    assert headers["Nexus-Operation-Start-Time"] == "Thu, 01 Jan 1970 00:00:00 GMT"
    assert headers["Nexus-Operation-Close-Time"] == "1970-01-01T00:00:01.500Z"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1m30s", 90),
        ("88.5µs", 88.5e-6),
        ("2h0m0.5s", 7200.5),
        ("8.998665164s", 8.998665164),
        ("70ns", 70e-9),
        ("1m 5ms", 60.005),
    ],
)
def test_a_duration_is_read_as_go_writes_it(text, seconds):
    assert parse_duration(text) == pytest.approx(seconds)
