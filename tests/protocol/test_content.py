import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from harness.values import json_values
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol import content
from nexusgw.protocol.content import Content, make_payload, to_content, to_payload

names = st.from_regex(r"[a-z]{1,4}\.[A-Z]", fullmatch=True)
standard_payloads = st.one_of(
    st.just(make_payload(content.NULL)),
    st.binary().map(lambda data: make_payload(content.BYTES, data)),
    json_values.map(content.json_payload),
    st.builds(make_payload, st.just(content.PROTO), st.binary(), names | st.text(min_size=1)),
    st.builds(make_payload, st.just(content.PROTO_JSON), st.just(b"{}"), names),
)
other_payloads = st.builds(
    Payload, metadata=st.dictionaries(st.text(), st.binary(), min_size=1), data=st.binary()
)


@given(standard_payloads | other_payloads)
def test_every_payload_crosses_http_unchanged(payload):
    assert to_payload(to_content(payload)) == payload


@pytest.mark.parametrize(
    ("encoding", "name", "content_type"),
    [
        ("binary/null", None, None),
        ("binary/plain", None, "application/octet-stream"),
        ("json/plain", None, "application/json"),
        ("json/protobuf", "a.B", 'application/json; format=protobuf; message-type="a.B"'),
        ("binary/protobuf", "a.B", 'application/x-protobuf; message-type="a.B"'),
        ("binary/protobuf", 'a"\r\nX: y', "application/x-temporal-payload"),
        ("binary/encrypted", None, "application/x-temporal-payload"),
    ],
)
def test_content_types_go_out_as_temporal_spells_them(encoding, name, content_type):
    assert to_content(make_payload(encoding, b"", name)).type == content_type


@pytest.mark.parametrize(
    ("accept", "form"),
    [
        ("*/*", None),
        ("text/html, APPLICATION/JSON;q=0.1", content.JSON),
        ("application/json;q=0.5, application/x-protobuf", content.PROTO),
        ("application/x-protobuf;q=0", None),
        ("application/x-protobuf;q=high, application/problem+json", content.JSON),
    ],
)
def test_accept_picks_the_best_known_form(accept, form):
    assert content.preferred_form(accept) == form


@pytest.mark.parametrize("charset", ["klingon", "punycode", "idna", "unicode_escape", "hex"])
def test_only_character_sets_count_as_charsets(charset):
    with pytest.raises(HandlerError, match="is unknown"):
        to_payload(Content(f"application/json; charset={charset}", b"{}"))


@given(json_values)
def test_spacing_escapes_and_key_order_leave_the_fingerprint_alone(value):
    respelled = json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False).encode()
    same = make_payload(content.JSON, respelled)
    assert fingerprint(same) == fingerprint(content.json_payload(value))


def test_values_that_differ_have_different_fingerprints():
    values = [None, 0, False, "0", "", [], {}, 1, True, 1.5, 2**53, 2**53 + 1, [1, 2], [2, 1]]
    payloads = [*map(content.json_payload, values), make_payload(content.BYTES, b"0")]
    assert len(set(map(fingerprint, payloads))) == len(payloads)
