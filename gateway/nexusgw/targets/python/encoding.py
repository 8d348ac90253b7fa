"""Putting what a handler returned through the app's codec."""

import asyncio
import itertools
import time
from contextlib import suppress

from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.ledger.backoff import RETRY_PERIOD_MS, backoff_ms
from nexusgw.payloads.codec import Codec
from nexusgw.protocol.errors import OutcomeUnknown

_TRY_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 10  # Until it is stored, only this process knows the outcome.


async def encode_patiently(codec: Codec, payload: Payload) -> Payload:
    """The work is done, so wait for the codec rather than have the handler run again."""
    give_up = time.monotonic() + RETRY_PERIOD_MS / 1000
    for failures in itertools.count(1):
        with suppress(HandlerError, TimeoutError):
            async with asyncio.timeout(_TRY_SECONDS):
                return await codec.encode(payload)
        if time.monotonic() >= give_up:
            break
        await asyncio.sleep(min(backoff_ms(failures) / 1000, _LONGEST_PAUSE_SECONDS))
    raise OutcomeUnknown("its handler answered, but the payload codec failed for a day")
