"""A caller with no SDK at all."""

import asyncio
import json

from tests.harness.gateways import ROOT


async def test_curl_gets_every_kind_of_answer(gateway):
    script = await asyncio.create_subprocess_exec(
        ROOT / "interop/curl/caller.sh", gateway.url, stdout=asyncio.subprocess.PIPE
    )
    out, _ = await script.communicate()
    assert script.returncode == 0
    quote, receipt, declined, canceled, timed_out, *rest = map(json.loads, out.splitlines())

    assert (quote, receipt) == ({"fee": 75}, {"id": "receipt-curl-1"})
    assert declined["cause"]["details"]["applicationFailureInfo"]["type"] == "CardDeclined"
    assert canceled["details"]["state"] == "canceled"
    assert timed_out["cause"]["details"]["applicationFailureInfo"]["type"] == "OperationTimeout"
    assert rest == [200, "acme", "2023-11-16T22:13:20Z"]
