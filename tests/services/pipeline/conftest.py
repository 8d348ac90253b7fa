import zlib
from dataclasses import replace

import pytest
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter, PayloadCodec

import nexusgw
from harness.gateways import in_process
from harness.pipelines import Pipeline
from harness.postgres import new_database
from harness.receiver import receiving
from nexusgw.store.objects import Objects


@service_handler(name="till")
class Till:
    def __init__(self):
        self.calls, self.errors = [], []

    @sync_operation
    async def note(self, ctx: StartOperationContext, event: dict) -> None:
        self.calls.append((nexusgw.caller().key, event))

    @sync_operation
    async def charge(self, ctx: StartOperationContext, event: dict) -> None:
        if self.errors:
            raise self.errors.pop(0)
        self.calls.append(("charge", event))


class Zip(PayloadCodec):
    async def encode(self, payloads):
        zipped = (zlib.compress(payload.SerializeToString()) for payload in payloads)
        return [Payload(metadata={"encoding": b"binary/zlib"}, data=data) for data in zipped]

    async def decode(self, payloads):
        return [
            Payload.FromString(zlib.decompress(p.data))
            if p.metadata["encoding"] == b"binary/zlib"
            else p
            for p in payloads
        ]


@pytest.fixture(scope="package")
def till():
    return Till()


@pytest.fixture(scope="package")
async def slack():
    async with receiving() as stand_in:
        yield stand_in


@pytest.fixture(scope="package")
async def gateway(cluster, till, slack, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('pipeline')}/gateway.db"
    section = {"slack_url": slack.url, "secrets": {"acme": [{"env": "ACME_TOKEN"}]}}
    app = nexusgw.App(handlers=[till])
    settings = {"pipeline": section, "reconcile_interval": "1s", **cluster.settings}
    async with in_process(app, database, **settings) as gateway:
        gateway.objects = Objects(gateway.parts.settings)
        yield gateway


@pytest.fixture(scope="package")
async def on_postgres(cluster, postgres_server, tmp_path_factory):
    """Its app has a codec."""
    app = nexusgw.App(data_converter=replace(DataConverter.default, payload_codec=Zip()))
    settings = {"objects": str(tmp_path_factory.mktemp("objects")), **cluster.settings}
    async with (
        new_database(postgres_server) as database,
        in_process(app, database, **settings) as gateway,
    ):
        gateway.objects = Objects(gateway.parts.settings)
        yield gateway


@pytest.fixture
def pipeline(gateway):
    return Pipeline(gateway)


@pytest.fixture(params=["gateway", "on_postgres"])
def on_each_store(request, cluster):
    return Pipeline(request.getfixturevalue(request.param))
