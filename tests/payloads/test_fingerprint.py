"""Fingerprints are stored, so every body must get the one that the first release gave it."""

import json
import os
import random
import struct
import subprocess
import sys
from decimal import Decimal
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError

from harness.release import export_release
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.protocol import json_text
from nexusgw.protocol.content import JSON, make_payload

RELEASED = """
import sys
from nexusrpc import HandlerError
from nexusgw.payloads import fingerprint
from nexusgw.protocol.content import JSON, make_payload

print(fingerprint.__file__)
for line in sys.stdin:
    try:
        print(fingerprint.fingerprint(make_payload(JSON, bytes.fromhex(line))).hex())
    except HandlerError as error:
        print(ascii(str(error)))
"""
NUMBERS = (
    "0 -0 0.0 -0.0 0e5 1.0 10.50 1E2 1e16 1e22 1e23 1e308 1e309 -1e999 5e-324 1e-400 0.0001 "
    "0.00009 0.10000000000000001 9007199254740993.0 18446744073709551616 -9223372036854775809 "
    "4503599627370495.5 1e99999999999999999999 1e-99999999999999999999 NaN -Infinity 01 1. .5 +1"
)
ODD = [
    *(text.encode() for text in [*NUMBERS.split(), "9" * 4300, "9" * 4301, "-" + "9" * 4300]),
    *(b"[" * n + inner + b"]" * n for n in (*range(60, 260), 5000) for inner in (b"", b"{}")),
    *(b"", b" ", b'"\xff"', b'"\xed\xa0\xbd"', b'"\xc0\xaf"', b'"\n"', b"\xef\xbb\xbf1", b"\x0c1"),
    *(b'{"a":1e999,"a":1}', b"[1,]", b'{"a":1,}', b"1 2", b'"\\/"', b'"\\u00E9"', b'"\\x"'),
]
CHARACTERS = [*map(chr, range(0x84)), *"é\u2028\ud83d\ude00\uffff\U0001f600\U0010ffff"]


def number(draw):
    [any_float] = struct.unpack("d", draw.randbytes(8))
    scaled = draw.uniform(-1, 1) * 10 ** draw.randint(-8, 18)
    digits = draw.randint(1, 20)
    spellings = [
        json.dumps(any_float),
        repr(scaled),
        f"{scaled:.{digits}f}",
        f"{scaled:.{digits}E}",
    ]
    whole = draw.randint(-(10**digits), 10**digits)
    return draw.choice([*spellings, repr(round(scaled, 2)), str(whole), f"{whole}.0"])


def string(draw):
    characters = draw.choice([CHARACTERS, CHARACTERS[-11:], "ab"])
    text = "".join(draw.choices(characters, k=draw.randint(0, 3)))
    return json.dumps(text, ensure_ascii=draw.random() < 0.5)


def value(draw, depth=0):
    comma, count = draw.choice([",", " ,\n\t"]), draw.randint(0, 4)
    match draw.randrange(6 if depth < 3 else 4):
        case 0 | 1:
            return number(draw)
        case 2:
            return string(draw)
        case 3:
            return draw.choice(["null", "true", "false"])
        case 4:
            return f"[{comma.join(value(draw, depth + 1) for _ in range(count))}]"
    return f"{{{comma.join(f'{string(draw)}:{value(draw, depth + 1)}' for _ in range(count))}}}"


def bodies(count, seed=1):
    """One in ten has a byte replaced, which mostly breaks it."""
    draw = random.Random(seed)
    for _ in range(count):
        body = bytearray(value(draw).encode(errors="backslashreplace"))
        if draw.random() < 0.1:
            body[draw.randrange(len(body))] = draw.randrange(256)
        yield bytes(body)


def answer(body):
    try:
        return fingerprint(make_payload(JSON, body)).hex()
    except HandlerError as error:
        return ascii(str(error))


def test_any_body_gets_the_fingerprint_or_the_refusal_of_the_first_release(tmp_path):
    sent = [*ODD, *bodies(10_000)]

    source, *released = subprocess.check_output(
        [sys.executable, "-c", RELEASED],
        input="".join(f"{body.hex()}\n" for body in sent),
        env=os.environ | export_release(tmp_path),
        text=True,
    ).splitlines()

    assert source.startswith(str(tmp_path))
    assert [body for body, was in zip(sent, released, strict=True) if answer(body) != was] == []


def test_a_body_with_many_values_gets_the_fingerprint_that_it_would_with_few():
    sent = [b"[NaN,%b]" % body for body in bodies(300)]
    with patch.object(json_text, "_MANY_VALUES", 0):
        gently = list(map(answer, sent))
    assert gently == list(map(answer, sent))


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,9})\.[0-9]{1,12}([eE]-?[0-9]{1,2})?", fullmatch=True))
def test_a_number_counts_as_its_text_only_if_a_float_would_round_it(text):
    is_rounded = Decimal(repr(float(text))) != Decimal(text)
    assert isinstance(json_text.parse_json(text.encode(), exact=True), str) == is_rounded
