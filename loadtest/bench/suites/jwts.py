"""The echo with a JWT that the gateway has seen before, and with an API key."""

import time
import uuid

from harness.issuer import SigningKey, issuing
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import ECHO, Stage, calls_to

BOUNDS = [Bound("calls/s", "with a JWT", "with a key", at_least=0.9)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    """The JWT is signed with RS256, and has the claims of a pod's service-account token."""
    issuer, subject = await stage.keep(issuing()), "system:serviceaccount:shop:api"
    issuer.keys = [SigningKey("RS256")]
    grant = {"claim": "sub", "value": subject, "allow": [f"main/{ECHO}"]}
    gateway = await stage.gateway(auth=issuer.auth(grant))
    key = await gateway.http.post("/admin/keys", {"name": "bench", "allow": [f"main/{ECHO}"]})
    names = {"node": "node-17", "pod": "api-7d4b9c6f5-x2x9k", "serviceaccount": "api"}
    bound = {kind: {"name": name, "uid": str(uuid.uuid4())} for kind, name in names.items()}
    now, pod = int(time.time()), {"kubernetes.io": {"namespace": "shop", **bound}}
    secrets = {
        "with a JWT": issuer.jwt(sub=subject, iat=now, nbf=now, jti=str(uuid.uuid4()), **pod),
        "with a key": key.json["secret"],
    }
    return {
        name: calls_to(gateway, headers={"Authorization": f"Bearer {secret}"})
        for name, secret in secrets.items()
    }
