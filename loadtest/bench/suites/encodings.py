"""The echo of a 1 KB body as JSON, as MessagePack and as protobuf."""

import json

import msgspec
from google.protobuf.field_mask_pb2 import FieldMask

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to

# Adding under 20% to a call leaves over 1 / 1.2 of the rate.
BOUNDS = [
    Bound("calls/s", "msgpack", "JSON", at_least=0.84),
    Bound("calls/s", "protobuf", "JSON", at_least=0.9, aim=1.1),
]

_PATHS = [f"orders.lines.item{n:02}.amount" for n in range(35)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway()
    bodies = {
        "JSON": ("json", json.dumps({"paths": _PATHS}, separators=(",", ":")).encode()),
        "msgpack": ("msgpack", msgspec.msgpack.encode({"paths": _PATHS})),
        "protobuf": ("x-protobuf", FieldMask(paths=_PATHS).SerializeToString()),
    }
    return {
        name: calls_to(
            gateway,
            "bench/echo_message" if name == "protobuf" else "bench/echo_paths",
            body=body,
            expected=body,
            headers={"Content-Type": f"application/{kind}"},
        )
        for name, (kind, body) in bodies.items()
    }
