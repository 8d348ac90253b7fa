"""Bodies as people send them."""

import gzip
import zlib

import pytest

TEXT = '{"customer": "Zoë"}'
JSON = {"Content-Type": "application/json"}


def in_members(*texts):
    return b"".join(gzip.compress(text.encode(), mtime=0) for text in texts)


def typed(content_type):
    return {"Content-Type": content_type}


@pytest.mark.parametrize(
    ("headers", "data"),
    [
        ({}, TEXT.encode()),
        (typed("Application/JSON; Charset=UTF-8"), TEXT.encode()),
        (typed('application/json;charset="utf8";'), TEXT.encode()),
        (typed("application/json; charset=ISO-8859-1"), TEXT.encode("latin-1")),
        (typed("application/json; charset=utf-8"), TEXT.encode("utf-8-sig")),
        (typed("application/vnd.shop+json"), TEXT.encode()),
        (typed("application/x-www-form-urlencoded"), TEXT.encode()),
        (typed("text/plain;charset=UTF-8"), TEXT.encode()),
        (JSON, TEXT.encode("utf-8-sig")),
        (JSON, TEXT.encode("utf-16")),
        (JSON, f"\r\n\t{TEXT}\r\n".encode()),
        (JSON | {"Content-Encoding": "gzip"}, gzip.compress(TEXT.encode(), mtime=0)),
        (JSON | {"Content-Encoding": "GZIP"}, gzip.compress(TEXT.encode(), mtime=0)),
        (JSON | {"Content-Encoding": "gzip"}, in_members(TEXT[:5], "", TEXT[5:])),
        (JSON | {"Content-Encoding": "deflate"}, zlib.compress(TEXT.encode())),
    ],
)
async def test_every_spelling_is_the_same_request(gateway, headers, data):
    clean = await gateway.start("shop/order", {"customer": "Zoë"}, id="spelled")
    reply = await gateway.start("shop/order", data=data, headers=headers, id="spelled")
    assert (reply.status, reply.body, reply.replayed) == (200, clean.body, True)
    assert reply.headers["Content-Type"] == "application/json"
    assert reply.json["customer"] == "Zoë"


@pytest.mark.parametrize(
    ("headers", "data", "cause"),
    [
        (JSON, b'{"customer": "a",\n}', "at line 2, column 1"),
        (JSON, b"{'customer': 'a'}", "double quotes"),
        (JSON, TEXT.encode("cp1252"), "Send UTF-8, or name its charset"),
        (JSON, b"1" * 5000, "over 4300 digits"),
        (JSON, b'{"cents": [1, NaN]}', "cents.1"),
        (JSON, b"1e999", "too large"),
        (typed("application/x-www-form-urlencoded"), b"customer=a", "not valid JSON"),
        (typed("application/xml"), b"<a/>", "'application/xml' is not supported"),
        (typed("application/x-temporal-payload"), b"\xff", "not a Temporal Payload"),
        (JSON | {"Content-Encoding": "gzip"}, b"not gzip", "Content-Encoding"),
        (JSON | {"Content-Encoding": "gzip"}, gzip.compress(b"[1]" * 9, mtime=0)[:-12], "Encoding"),
        (JSON | {"Content-Encoding": "gzip"}, in_members("1", "2")[:-1], "Content-Encoding"),
        (JSON | {"Content-Encoding": "gzip"}, in_members("1") + b"more", "Content-Encoding"),
        pytest.param(
            JSON | {"Content-Encoding": "gzip"}, in_members("") * 10_001, "members", id=""
        ),
        (JSON | {"Content-Encoding": "br"}, b"{}", "gzip"),
        ({"Content-Type": "application/octet-stream", "Content-Encoding": "lzma"}, b"x", "gzip"),
    ],
)
async def test_a_body_that_cannot_be_read_is_a_400_that_says_why(gateway, headers, data, cause):
    reply = await gateway.start("shop/echo", data=data, headers=headers)
    assert (reply.status, reply.failure_type) == (400, "BAD_REQUEST")
    assert cause in reply.message


def order_of(cents):
    return {"customer": "a", "lines": [{"sku": "s", "cents": 1}, {"sku": "s", "cents": cents}]}


@pytest.mark.parametrize(
    ("operation", "value", "problem"),
    [
        ("order", {}, "customer: required, but missing"),
        ("order", None, "needs an input. customer: required"),
        ("order", [], "expected an object, got an array"),
        ("order", {"customer": 7}, "customer: expected a string, got an integer"),
        ("order", {"customer": "a", "speed": "secret"}, "speed: expected Literal['slow', 'fast']"),
        ("order", order_of("secret"), "lines.1.cents: expected an integer, got a string"),
        ("order", order_of(1.5), "lines.1.cents: expected an integer, got a number"),
        ("order", order_of(True), "lines.1.cents: expected an integer, got true or false"),
        ("order", order_of(1e23), "lines.1.cents: expected an integer, got a number"),
        ("order", {"customer": "a", "lines": {}}, "lines: expected an array, got an object"),
        ("order", {"customer": "a", "lines": ""}, "lines: expected an array, got a string"),
        ("refund", {"order": "secret", "cents": 0}, "cents: Input should be greater than 0"),
        ("refund", None, "needs an input. order: Field required"),
        ("double", {"units": "many"}, "units"),
        ("double", {"unit": 1}, 'no field named "unit"'),
        ("double", {"\ud800": 1}, "not a valid google.type.Money"),
        ("double", [], "not a valid google.type.Money"),
        ("scan", {"image": "secret!", "at": "2030-01-01"}, "image: expected base64"),
        ("scan", {"image": 10**12, "at": "2030-01-01"}, "image: expected base64"),
    ],
)
async def test_a_wrong_field_is_a_short_400_that_names_it(gateway, operation, value, problem):
    reply = await gateway.start(f"shop/{operation}", value)
    assert reply.status == 400
    assert problem in reply.message
    assert len(reply.message) < 200
    assert "secret" not in reply.message


async def test_a_refused_input_leaves_its_request_id_free(gateway):
    assert (await gateway.start("shop/order", {}, id="free")).status == 400
    reply = await gateway.start("shop/order", order_of(2.0), id="free")
    assert (reply.status, reply.replayed) == (200, False)
    assert b'"cents":2,' in reply.body
