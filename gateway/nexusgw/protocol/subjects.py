"""A subject: the text that says whose data an operation holds."""

import unicodedata

from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.templates import fill_in


def subject_of(text: str) -> str:
    """The same, whether it came in a header, was found in an input or was typed at a terminal."""
    subject = unicodedata.normalize("NFC", text.strip())
    if not subject or not subject.isprintable() or len(subject.encode()) > limits.NAME_BYTES:
        raise bad_request(f"A subject must be printable text of 1 to {limits.NAME_BYTES} bytes.")
    return subject


def subject_in(input: Payload, template: str, *, required: bool) -> str | None:
    """What a policy's template makes of an input. Data with no subject could never be found."""
    try:
        return subject_of(fill_in(template, input, "the subject"))
    except HandlerError:
        if required:
            raise
        return None
