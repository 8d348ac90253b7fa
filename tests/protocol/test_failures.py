import json
import math

from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError, HandlerErrorType

from harness.values import json_values
from nexusgw.protocol import failures
from nexusgw.protocol.completion import read_operation_error
from nexusgw.protocol.content import json_payload
from nexusgw.protocol.errors import bad_request


@st.composite
def handler_failures(draw):
    kind, override = draw(st.sampled_from(HandlerErrorType)), draw(st.none() | st.booleans())
    error = HandlerError(draw(st.text()), type=kind, retryable_override=override)
    failure = failures.handler_failure(error)
    if draw(st.booleans()):
        failure.encoded_attributes.CopyFrom(json_payload(draw(st.text())))
    return failure


application_failures = st.builds(failures.application_failure, st.text(), st.text(), json_values)


@st.composite
def chains(draw, first):
    failure = last = draw(first)
    for cause in draw(st.lists(application_failures | handler_failures(), max_size=3)):
        last.cause.CopyFrom(cause)
        last = last.cause
    return failure


@given(chains(application_failures), st.booleans())
def test_a_failed_operation_keeps_its_type_details_and_causes_in_both_forms(failure, old_form):
    body = failures.write_operation_error("failed", failure, old_form=old_form)
    assert read_operation_error("failed", body) == (False, failure)


@given(chains(handler_failures()))
def test_a_handler_error_keeps_its_type_override_and_causes(failure):
    assert failures.read_failure(json.loads(failures.write_handler_error(failure))) == failure


def test_details_have_a_readable_copy_along_the_whole_chain():
    failure = failures.handler_failure(bad_request("no"))
    failure.cause.CopyFrom(failures.application_failure("Declined", "no", {"short_by": 7}, "Zoë"))
    failure.cause.cause.CopyFrom(failures.application_failure("Plain", "no"))
    failure.cause.cause.cause.CopyFrom(failures.application_failure("Odd", "no", math.nan, 1, 2))
    _, broken, sealed = failure.cause.cause.cause.application_failure_info.details.payloads
    broken.data, sealed.metadata["encoding"] = b"{", b"binary/encrypted"

    for body in (
        failures.write_handler_error(failure),
        failures.write_operation_error("failed", failure.cause),
    ):
        assert json.loads(body)["details"]["causes"] == [
            {"type": "Declined", "details": [{"short_by": 7}, "Zoë"]},
            {"type": "Odd", "details": [None, None, None]},
        ]


def test_large_details_are_sent_only_once():
    failure = failures.application_failure("Declined", "no", "x" * 70_000)
    body = failures.write_operation_error("failed", failure)
    assert json.loads(body)["details"] == {"state": "failed"}


def test_the_current_form_wraps_what_the_old_form_sends_bare():
    failure = failures.application_failure("Declined", "no")
    bare = {
        "message": "no",
        "metadata": {"type": "temporal.api.failure.v1.Failure"},
        "details": {"applicationFailureInfo": {"nonRetryable": True, "type": "Declined"}},
    }
    assert json.loads(failures.write_operation_error("failed", failure, old_form=True)) == bare
    assert json.loads(failures.write_operation_error("failed", failure)) == {
        "message": "no",
        "metadata": {"type": "nexus.OperationError", "unwrap-error": "true"},
        "details": {"state": "failed"},
        "cause": bare,
    }


def test_the_body_outranks_the_state_header():
    body = failures.write_operation_error("canceled", failures.canceled_failure("stop"))
    assert read_operation_error("failed", body) == (True, failures.canceled_failure("stop"))


def test_another_servers_failure_is_kept_whole_in_the_details():
    original = {"metadata": {"type": "acme.Error"}, "details": {"code": 7}}
    failure = failures.read_failure({"message": "m", **original})
    assert failure == failures.application_failure("NexusFailure", "m", original)


def test_stack_traces_and_endless_causes_are_dropped():
    wire = None
    for _ in range(60):
        details = {"stackTrace": "secret.py"}
        metadata = {"type": "temporal.api.failure.v1.Failure"}
        wire = {"message": "m", "metadata": metadata, "details": details, "cause": wire}
    links = list(failures.chain(failures.read_failure(wire)))
    assert [link.stack_trace for link in links] == [""] * 32


KINDS = ["nexus.OperationError", "nexus.HandlerError", "temporal.api.failure.v1.Failure"]
near_failures = st.fixed_dictionaries(
    {"metadata": st.sampled_from([{"type": kind} for kind in KINDS]) | json_values},
    optional=dict.fromkeys(("message", "details", "cause"), json_values),
)


@given(near_failures | json_values)
def test_any_json_is_a_failure_or_a_bad_request(wire):
    try:
        _, failure = read_operation_error("failed", json.dumps(wire).encode())
    except HandlerError as error:
        failure = failures.handler_failure(error)
        assert failures.status_of(failure) == 400
    assert json.loads(failures.write_operation_error("failed", failure))["details"]


def test_only_these_statuses_are_retried():
    errors = [failures.handler_failure(HandlerError("", type=kind)) for kind in HandlerErrorType]
    retried = {failures.status_of(error) for error in errors if failures.is_retryable(error)}
    assert retried == {408, 429, 500, 503, 520}


def test_half_a_surrogate_pair_in_a_message_is_spelled_out():
    assert failures.handler_failure(bad_request("a\ud800")).message == "a\\ud800"
