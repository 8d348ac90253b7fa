"""Each scheme, against its provider's own library or published example."""

import base64
import hmac
import time
from datetime import UTC, datetime

import pytest
import standardwebhooks
from pydantic import ValidationError

from nexusgw.base.webhooks import Webhook
from nexusgw.server.webhooks.signatures import BadSignature, sign, verify

SECRET, OLD, OTHER = (f"whsec_{base64.b64encode(bytes([n]) * 24).decode()}" for n in range(3))
BODY = '{"id": "evt_1", "object": "event", "name": "Zoë {id}"}\n'.encode()
NOW = int(time.time())


@pytest.fixture
def declare(monkeypatch):
    def declare(scheme, secret=SECRET, **more):
        monkeypatch.setenv("NEW", secret)
        monkeypatch.setenv("OLD", OLD)
        secrets = {"secret": {"env": "NEW"}, "previous_secret": {"env": "OLD"}}
        return Webhook(verify=scheme, operation="a/b", **secrets, **more)

    return declare


def by_stripe(secret, at=NOW):
    from stripe import WebhookSignature

    signature = WebhookSignature._compute_signature(f"{at}.{BODY.decode()}", secret)
    return {"stripe-signature": f"t={at},v1={signature},v0={'0' * 64}"}


def by_standard(secret, at=NOW):
    when = datetime.fromtimestamp(at, UTC)
    signature = standardwebhooks.Webhook(secret).sign("msg_1", when, BODY.decode())
    return {"webhook-id": "msg_1", "webhook-timestamp": str(at), "webhook-signature": signature}


by_library = pytest.mark.parametrize(
    ("scheme", "signed"), [("stripe", by_stripe), ("standard", by_standard)]
)


@by_library
@pytest.mark.parametrize("secret", [SECRET, OLD])
def test_either_secret_of_a_rotation_is_valid(declare, scheme, signed, secret):
    verify(declare(scheme), signed(secret), BODY, NOW + 300)


@by_library
@pytest.mark.parametrize(
    ("secret", "body", "at", "said"),
    [
        (OTHER, BODY, NOW, "does not match"),
        (SECRET, BODY.strip(), NOW, "does not match"),
        (SECRET, BODY, NOW - 301, "timestamp"),
        (SECRET, BODY, NOW + 301, "timestamp"),
    ],
    ids=["another secret", "another body", "old", "early"],
)
def test_what_the_provider_did_not_just_sign_is_refused(
    declare, scheme, signed, secret, body, at, said
):
    with pytest.raises(BadSignature, match=said):
        verify(declare(scheme), signed(secret, at), body, NOW)


def test_a_provider_may_send_a_signature_for_each_of_its_secrets(declare):
    theirs, ours = (by_stripe(secret)["stripe-signature"].split(",") for secret in (OTHER, SECRET))
    verify(declare("stripe"), {"stripe-signature": ",".join([*theirs, ours[1]])}, BODY, NOW)

    both = " ".join(by_standard(secret)["webhook-signature"] for secret in (OTHER, SECRET))
    headers = by_standard(SECRET) | {"webhook-signature": f"v1a,AAAA {both}"}
    verify(declare("standard"), headers, BODY, NOW)


@pytest.mark.parametrize(
    "header",
    ["", "t={t}", "v1={v}", "t={t},v0={v}", "t=x,v1={v}", "t=1,t={t},v1={v}", "t={t},v1=é"],
)
def test_a_header_that_is_not_stripes_is_refused(declare, header):
    signature = by_stripe(SECRET)["stripe-signature"].split(",")[1].removeprefix("v1=")
    with pytest.raises(BadSignature):
        verify(
            declare("stripe"), {"stripe-signature": header.format(t=NOW, v=signature)}, BODY, NOW
        )


def test_a_standard_webhooks_id_is_signed(declare):
    with pytest.raises(BadSignature):
        verify(declare("standard"), by_standard(SECRET) | {"webhook-id": "msg_2"}, BODY, NOW)


def test_the_libraries_accept_a_sample_that_the_gateway_signs(declare):
    from stripe import WebhookSignature

    [header] = sign(declare("stripe"), {}, BODY, time.time()).values()
    assert WebhookSignature.verify_header(BODY.decode(), header, SECRET, 300)
    headers = {"webhook-id": "msg_1"}
    headers |= sign(declare("standard"), headers, BODY, time.time())
    assert standardwebhooks.Webhook(SECRET).verify(BODY, headers)["id"] == "evt_1"


def test_the_values_that_github_publishes_for_checking_an_implementation(declare):
    webhook = declare("github", "It's a Secret to Everybody")
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"x-hub-signature-256": f"sha256={digest}"}
    assert sign(webhook, {}, b"Hello, World!", NOW) == headers
    verify(webhook, headers, b"Hello, World!", NOW)
    with pytest.raises(BadSignature):
        verify(webhook, headers, b"Hello, World?", NOW)


def test_a_table_describes_any_other_hmac(declare):
    dated = {"prefix": "v0=", "signed": "v0:{timestamp}:{body}", "timestamp_header": "X-Time"}
    digest = hmac.digest(SECRET.encode(), b"v0:%d000:%s" % (NOW, BODY), "sha256").hex().upper()
    headers = {"x-sign": f"v0={digest}", "x-time": f"{NOW}000"}
    verify(declare({"header": "X-Sign", **dated}, id="id"), headers, BODY, NOW)

    plain = {"header": "X-Sign", "algorithm": "sha512", "encoding": "base64"}
    digest = base64.b64encode(hmac.digest(SECRET.encode(), BODY, "sha512")).decode()
    verify(declare(plain, id="id"), {"x-sign": digest}, BODY, NOW)


@pytest.mark.parametrize(
    ("table", "more", "said"),
    [
        ({}, {}, "where the event's ID is"),
        ({"signed": "{timestamp}"}, {"id": "id"}, "must hold {body}"),
        ({"timestamp_header": "t"}, {"id": "id"}, "{timestamp} in signed"),
    ],
)
def test_a_table_that_would_check_too_little_is_refused(declare, table, more, said):
    with pytest.raises(ValidationError, match=said):
        declare({"header": "x-sign", **table}, **more)
