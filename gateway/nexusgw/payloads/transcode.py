"""A result in the form that a caller other than Temporal asked for."""

from google.protobuf.descriptor_pool import DescriptorPool
from temporalio.api.common.v1 import Payload

from nexusgw.payloads import protobuf
from nexusgw.protocol.content import (
    JSON,
    PROTO,
    PROTO_JSON,
    STANDARD,
    Content,
    encoding_of,
    make_payload,
    message_type_of,
    to_content,
)


def transcode(payload: Payload, form: str | None, pool: DescriptorPool) -> Content:
    """A result that has no such form is sent as it is, under a content type that says so."""
    encoding = encoding_of(payload)
    if encoding not in STANDARD:
        return to_content(payload)
    if encoding in (PROTO, PROTO_JSON):
        wanted = form if form in (PROTO, PROTO_JSON) else JSON
        if encoding == PROTO_JSON and wanted == JSON:
            return to_content(make_payload(JSON, payload.data))
        if encoding != wanted and (descriptor := protobuf.descriptor_of(payload, pool)):
            message = protobuf.read_message(payload, descriptor)
            return to_content(protobuf.write_message(message, wanted))
    return to_content(make_payload(encoding, payload.data, message_type_of(payload)))
