import base64
import json

import grpc
import pytest
import trustme
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from harness.callers import failure_of
from harness.gateways import nexusgw
from harness.names import free_port
from harness.temporal import both_routes
from harness.waiting import eventually
from nexusgw.protocol import limits
from nexusgw.targets.grpc.statuses import ERRORS
from tests.targets.bank import Bank

CHECK, TRANSFER = "grpc.health.v1.Health/Check", "bank.v1.Bank/Transfer"
PROTOBUF = "application/x-protobuf"


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return Bank(tmp_path_factory.mktemp("bank"))


@pytest.fixture(scope="module")
async def address(bank):
    async with bank.serving() as address:
        yield address


@pytest.fixture(scope="module")
async def front(gateway, address):
    created = await nexusgw("endpoint", "create", "bank", "--target-grpc", address, url=gateway.url)
    assert created.status == 0, created
    return "bank"


async def test_grpcs_own_health_service_is_served_by_reflection(gateway, front):
    assert (await gateway.start(CHECK, on=front)).json == {"status": "SERVING"}
    assert (await gateway.start(CHECK, {"service": "absent"}, on=front)).status == 404


async def test_json_is_transcoded_by_protobufs_own_mapping(gateway, front):
    order = {"amount_cents": 2**63 - 1, "due": "2030-01-02T03:04:05Z"}
    receipt = (await gateway.start(TRANSFER, order, on=front)).json
    assert (receipt["amountCents"], receipt["due"]) == (str(2**63 - 1), order["due"])


async def test_binary_protobuf_passes_through_with_its_unknown_fields(gateway, front, bank):
    sent = bank.Order(amount_cents=3).SerializeToString() + b"\xf8\x07\x01"
    reply = await gateway.start(TRANSFER, data=sent, on=front, headers={"Content-Type": PROTOBUF})
    assert reply.headers["Content-Type"] == f'{PROTOBUF}; message-type="bank.v1.Receipt"'
    assert bank.Receipt.FromString(reply.body).amount_cents == 3
    assert bank.orders[-1].SerializeToString() == sent


async def test_a_replay_may_ask_for_protobuf(gateway, front, bank):
    await gateway.start(TRANSFER, {"amountCents": 8}, id="again", on=front)
    calls, accept = len(bank.orders), {"Accept": PROTOBUF}
    replay = await gateway.start(TRANSFER, {"amountCents": 8}, id="again", on=front, headers=accept)
    assert (bank.Receipt.FromString(replay.body).amount_cents, len(bank.orders)) == (8, calls)


@both_routes
async def test_a_workflow_is_answered_in_the_form_that_it_sent(gateway, front, cluster, callers):
    async with cluster.endpoint_for(gateway, front) as endpoint:
        name = endpoint.spec.name
        assert await callers.call(name, CHECK, {}) == {"status": "SERVING"}
        assert await callers.call(name, CHECK, HealthCheckRequest()) == HealthCheckResponse(
            status=1
        )
        error = await failure_of(await callers.start(name, TRANSFER, {"failWith": "NOT_FOUND"}))

    assert (error.type.name, error.message) == ("NOT_FOUND", "Not today")
    assert error.__cause__.type == "NOT_FOUND"
    assert list(error.__cause__.details) == [
        {"@type": "type.googleapis.com/bank.v1.Shortfall", "missingCents": "5"},
        {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "NO_FUNDS"},
        {"@type": "x/y.Z", "value": "CAE="},
    ]


async def test_every_status_code_has_its_reply(gateway, front):
    final = {"INVALID_ARGUMENT": 400, "FAILED_PRECONDITION": 400, "OUT_OF_RANGE": 400}
    final |= {"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "NOT_FOUND": 404}
    final |= {"ALREADY_EXISTS": 409, "DATA_LOSS": 500, "UNIMPLEMENTED": 501}
    passing = {"RESOURCE_EXHAUSTED": 429, "INTERNAL": 500, "UNKNOWN": 500, "ABORTED": 503}
    passing |= {"UNAVAILABLE": 503, "CANCELLED": 503, "DEADLINE_EXCEEDED": 520}
    assert set(ERRORS) == set(grpc.StatusCode) - {grpc.StatusCode.OK}

    for code in (code.name for code in ERRORS):
        reply = await gateway.start(TRANSFER, {"failWith": code}, on=front)
        expected = (final[code], "false") if code in final else (passing[code], "true")
        assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == expected, code
        assert reply.message == "Not today"


async def test_headers_become_metadata_or_are_dropped(gateway, front):
    carried = {"X-Team": "north", "trace-bin": "AQI"}
    dropped = {"X-Name": "Zoë", "X+Odd": "1", "grpc-timeout": "1n", "bad-bin": "*", "X-Tab": "a\tb"}
    reply = await gateway.start(TRANSFER, id="raw", on=front, headers=carried | dropped)
    metadata = reply.json["metadata"]
    assert metadata.pop("user-agent").startswith("grpc")
    assert metadata.pop("idempotency-key") != "raw"
    assert metadata == {"x-team": "north", "trace-bin": "0102"}


async def test_the_deadline_is_the_operations_and_not_the_requests(gateway, front):
    async def seconds_left(headers):
        return (await gateway.start(TRANSFER, on=front, headers=headers)).json["secondsLeft"]

    assert 500 < await seconds_left({"Request-Timeout": "60s"}) < 610
    assert 0 < await seconds_left({"Operation-Timeout": "100s"}) < 102


async def test_a_reply_with_too_much_metadata_is_not_taken_for_a_rate_limit(gateway, bank, address):
    once = {"*": {"idempotency": "at_most_once"}}
    name = await gateway.declare({"type": "grpc", "address": address}, policies=once)
    calls, headers = len(bank.orders), {"X-Trailer-Bytes": "20000"}
    for _ in range(2):
        reply = await gateway.start(TRANSFER, id="trailers", on=name, headers=headers)
    assert len(bank.orders) == calls + 1, reply
    assert reply.failure_type == "OutcomeUnknown"


@pytest.mark.parametrize(("sign", "runs"), [("text", 1), ("detail", 2), ("trailer", 2)])
async def test_at_most_once_repeats_an_exhausted_call_only_on_a_sign_of_throttling(
    gateway, bank, address, sign, runs
):
    once = {"*": {"idempotency": "at_most_once"}}
    name = await gateway.declare({"type": "grpc", "address": address}, policies=once)
    calls = len(bank.orders)
    for _ in range(2):
        reply = await gateway.start(TRANSFER, id=sign, on=name, headers={"X-Throttle": sign})
    assert (len(bank.orders) - calls, reply.status) == (runs, 424 if runs == 1 else 429)


async def test_calls_share_a_connection(gateway, front):
    assert len({(await gateway.start(TRANSFER, on=front)).json["peer"] for _ in range(3)}) == 1


async def test_a_reply_over_the_limit_is_final_and_names_it(gateway, front):
    reply = await gateway.start(TRANSFER, {"padding": limits.BODY_BYTES}, on=front)
    assert (reply.status, reply.failure_type) == (424, "OutcomeUnknown")
    assert str(limits.BODY_BYTES) in reply.message


@pytest.mark.parametrize(
    ("operation", "input", "status", "named"),
    [
        ("grpc.health.v1.Health/Watch", None, 501, "grpc.health.v1.Health/Watch is a streaming"),
        ("bank.v1.Bank/Transfr", None, 404, "Known operations: Transfer."),
        ("Bank/Transfer", None, 404, "bank.v1.Bank"),
        (TRANSFER, {"amont": 1}, 400, "amont"),
    ],
)
async def test_a_wrong_call_is_refused_by_name(gateway, front, operation, input, status, named):
    reply = await gateway.start(operation, input, on=front)
    assert reply.status == status
    assert named in reply.message


async def test_a_descriptor_set_stands_in_for_reflection(gateway, bank):
    async with bank.serving(reflects=False) as address:
        target = {"type": "grpc", "address": address}
        blind = await gateway.start(TRANSFER, on=await gateway.declare(target))
        assert (blind.status, "--descriptor-set" in blind.message) == (501, True)

        file = bank.descriptor_set.with_name("endpoints.json")
        target["descriptor_set_file"] = bank.descriptor_set.name
        file.write_text(json.dumps({"endpoints": [{"name": "described", "target": target}]}))
        for action in ("create", "none"):
            applied = await nexusgw("endpoint", "apply", file, "--json", url=gateway.url)
            assert applied.json["endpoints"][0]["action"] == action
        assert (await gateway.start(TRANSFER, {"amountCents": 1}, on="described")).status == 200

    endpoint = await gateway.parts.registry.resolve("described")
    [signature] = await gateway.parts.targets.of(endpoint).describe()
    assert (signature.operation, signature.doc) == (
        "Transfer",
        "Moves money, and says what it saw.",
    )


async def test_a_server_that_is_down_has_done_nothing(gateway, bank):
    port, descriptors = free_port(), base64.b64encode(bank.descriptor_set.read_bytes()).decode()
    target = {"type": "grpc", "address": f"127.0.0.1:{port}", "descriptor_set": descriptors}
    name = await gateway.declare(target, policies={"*": {"idempotency": "at_most_once"}})

    async def answered():
        reply = await gateway.start(TRANSFER, id="once", on=name)
        return reply.status != 503 and reply

    assert not await answered()
    async with bank.serving(port=port):
        first = await eventually(answered)
    assert first.status == 200
    assert (await answered()).body == first.body


async def test_tls_with_a_client_certificate_and_a_token(gateway, bank, tmp_path):
    authority = trustme.CA()
    server, client = authority.issue_cert("bank.test"), authority.issue_cert("gateway.test")
    pems = {"ca_file": authority.cert_pem, "key_file": client.private_key_pem}
    pems["cert_file"] = client.cert_chain_pems[0]
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    (tmp_path / "token").write_text("s3cret")
    identity = (server.private_key_pem.bytes(), server.cert_chain_pems[0].bytes())
    credentials = grpc.ssl_server_credentials([identity], authority.cert_pem.bytes(), True)

    async with bank.serving(credentials=credentials) as address:
        tls = {name: str(tmp_path / name) for name in pems} | {"server_name": "bank.test"}
        target = {
            "type": "grpc",
            "address": address,
            "credential": {"file": str(tmp_path / "token")},
        }
        trusted = await gateway.declare(target | {"tls": tls})
        misnamed = await gateway.declare(target | {"tls": tls | {"server_name": "other.test"}})
        reply = await gateway.start(TRANSFER, on=trusted)
        assert reply.status == 200, reply
        assert reply.json["metadata"]["authorization"] == "Bearer s3cret"
        assert (await gateway.start(TRANSFER, on=misnamed)).status == 503
