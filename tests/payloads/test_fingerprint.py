"""Fingerprints are stored, so the quicker and the gentler ways to make one must change none."""

import json
from decimal import Decimal
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol import json_text
from nexusgw.protocol.content import JSON, make_payload

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=10,
)


@given(VALUES)
def test_a_body_with_many_values_gets_the_fingerprint_that_it_would_with_few(value):
    payload = make_payload(JSON, json.dumps([value]).encode())
    with patch.object(json_text, "_MANY_VALUES", 0):
        gently = fingerprint(payload)
    assert gently == fingerprint(payload)


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,9})\.[0-9]{1,12}([eE]-?[0-9]{1,2})?", fullmatch=True))
def test_a_number_counts_as_its_text_only_if_a_float_would_round_it(text):
    is_rounded = Decimal(repr(float(text))) != Decimal(text)
    assert isinstance(json_text.parse_json(text.encode(), exact=True), str) == is_rounded
