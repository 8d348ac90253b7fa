"""The app's codec and external storage, applied to whole payloads."""

from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.converter import DataConverter
from temporalio.exceptions import ApplicationError

from nexusgw.base.log import log_fault
from nexusgw.protocol.content import NULL, encoding_of
from nexusgw.protocol.errors import bad_request, unavailable


class Codec:
    """A codec may need a key service, so its failures are retryable."""

    def __init__(self, converter: DataConverter | None = None) -> None:
        self.in_use = bool(converter and (converter.payload_codec or converter.external_storage))
        self._converter = converter if self.in_use else None

    async def decode(self, payload: Payload) -> Payload:
        # No codec wrote an absent input, and a strict one would refuse it.
        if self._converter is None or encoding_of(payload) == NULL:
            return payload
        try:
            [raw] = await self._converter.decode([_copy(payload)], [RawValue])
        except Exception as error:
            if is_validation_error(error):
                raise bad_request(f"Invalid operation input: {error_text(error)}") from None
            reference = log_fault("The payload codec failed to decode", error)
            raise unavailable(f"The payload codec failed ({reference}). Try again.") from None
        decoded: Payload = raw.payload
        return decoded

    async def encode(self, payload: Payload) -> Payload:
        if self._converter is None:
            return payload
        try:
            [encoded] = await self._converter.encode([RawValue(_copy(payload))])
        except Exception as error:
            reference = log_fault("The payload codec failed to encode", error)
            raise unavailable(f"The payload codec failed ({reference}). Try again.") from None
        return encoded


def is_validation_error(error: BaseException) -> bool:
    """The SDK's convention for a codec or converter that understood an input and rejects it."""
    return (
        isinstance(error, ApplicationError)
        and error.non_retryable
        and error.type == "PayloadValidationError"
    )


def error_text(error: BaseException) -> str:
    return str(getattr(error, "message", error)).partition("\n")[0][:200]


def _copy(payload: Payload) -> Payload:
    """A codec may work in place."""
    copy = Payload()
    copy.CopyFrom(payload)
    return copy
