"""gRPC statuses as Nexus handler errors."""

import base64
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf import any_pb2, json_format
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import DESCRIPTOR as _STANDARD_DETAILS
from google.rpc.error_details_pb2 import QuotaFailure, RetryInfo
from google.rpc.status_pb2 import Status
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.failure.v1 import Failure

from nexusgw.protocol.failures import application_failure, handler_failure

_Code, _Type = grpc.StatusCode, HandlerErrorType

# The Nexus type, and whether another try may help.
ERRORS = {
    _Code.INVALID_ARGUMENT: (_Type.BAD_REQUEST, False),
    _Code.FAILED_PRECONDITION: (_Type.BAD_REQUEST, False),
    _Code.OUT_OF_RANGE: (_Type.BAD_REQUEST, False),
    _Code.UNAUTHENTICATED: (_Type.UNAUTHENTICATED, False),
    _Code.PERMISSION_DENIED: (_Type.UNAUTHORIZED, False),
    _Code.NOT_FOUND: (_Type.NOT_FOUND, False),
    _Code.ALREADY_EXISTS: (_Type.CONFLICT, False),
    _Code.UNIMPLEMENTED: (_Type.NOT_IMPLEMENTED, False),
    _Code.DATA_LOSS: (_Type.INTERNAL, False),
    _Code.RESOURCE_EXHAUSTED: (_Type.RESOURCE_EXHAUSTED, True),
    _Code.ABORTED: (_Type.UNAVAILABLE, True),
    _Code.UNAVAILABLE: (_Type.UNAVAILABLE, True),
    _Code.CANCELLED: (_Type.UNAVAILABLE, True),
    _Code.DEADLINE_EXCEEDED: (_Type.UPSTREAM_TIMEOUT, True),
    _Code.INTERNAL: (_Type.INTERNAL, True),
    _Code.UNKNOWN: (_Type.INTERNAL, True),
}

_THROTTLING = {RetryInfo.DESCRIPTOR.full_name, QuotaFailure.DESCRIPTOR.full_name}


def says_not_done(error: grpc.aio.AioRpcError) -> bool:
    """Whether the server itself says that it did no work.

    gRPC gives a reply that is too large, on either side, the code of a rate limit. So that code
    counts only with a sign that gRPC never adds: a detail or a trailer about throttling.
    """
    if error.code() != _Code.RESOURCE_EXHAUSTED:
        return error.code() == _Code.ABORTED
    pushback = any(name == "grpc-retry-pushback-ms" for name, _ in error.trailing_metadata() or ())
    return pushback or any(detail.TypeName() in _THROTTLING for detail in _details(error))


def failure_for(error: grpc.aio.AioRpcError, pool: DescriptorPool) -> Failure:
    """Its cause has the code's name as its type, and the status details as JSON."""
    kind, retryable = ERRORS[error.code()]
    message = error.details() or error.code().name
    mapped = HandlerError(message, type=kind, retryable_override=retryable)
    details = [_as_json(detail, pool) for detail in _details(error)]
    cause = application_failure(error.code().name, error.details() or "", *details)
    cause.application_failure_info.non_retryable = not retryable
    failure = handler_failure(mapped)
    failure.cause.CopyFrom(cause)
    return failure


def _details(error: grpc.aio.AioRpcError) -> list[any_pb2.Any]:
    for name, value in error.trailing_metadata() or ():
        if name == "grpc-status-details-bin" and isinstance(value, bytes):
            with suppress(DecodeError):
                return list(Status.FromString(value).details)
    return []


def _as_json(detail: any_pb2.Any, pool: DescriptorPool) -> dict[str, Any]:
    for known in (pool, _STANDARD_DETAILS.pool):
        with suppress(TypeError, ValueError, DecodeError, json_format.Error):
            return json_format.MessageToDict(detail, descriptor_pool=known)
    return {"@type": detail.type_url, "value": base64.b64encode(detail.value).decode()}
