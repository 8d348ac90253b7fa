"""A caller with no SDK at all."""

import json
from base64 import b64decode

from interop.observe import answers_to, application_failure, ending_of


async def test_curl_gets_every_kind_of_answer(gateway, cluster):
    quote, receipt, declined, canceled, timed_out, *rest = await answers_to("caller.sh", gateway)

    assert (quote, receipt) == ({"fee": 75}, {"id": "receipt-curl-1"})
    assert rest == [200, "acme", "2023-11-16T22:13:20Z"]

    failure = application_failure(declined)
    assert failure["type"] == "CardDeclined"
    assert json.loads(b64decode(failure["details"]["payloads"][0]["data"])) == {"limit": 100_000}
    readable = {"type": "CardDeclined", "details": [{"limit": 100_000}]}
    assert declined["details"]["causes"] == [readable]

    assert canceled["details"]["state"] == "canceled"
    assert application_failure(timed_out)["type"] == "OperationTimeout"
    assert [await ending_of(cluster, f"hold-curl-{n}") for n in (3, 4)] == ["CANCELED"] * 2
