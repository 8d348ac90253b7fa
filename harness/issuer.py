"""An issuer of JWTs on loopback, which a test can make rotate its keys, fail or misbehave."""

import time
from contextlib import asynccontextmanager

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from harness.names import free_port, unique

AUDIENCE = "nexusgw"

_NEW_KEY = {
    "RS": lambda: rsa.generate_private_key(65537, 2048),
    "PS": lambda: rsa.generate_private_key(65537, 2048),
    "ES": lambda: ec.generate_private_key(ec.SECP256R1()),
    "Ed": ed25519.Ed25519PrivateKey.generate,
}


class SigningKey:
    def __init__(self, algorithm="ES256"):
        self.id, self.algorithm, self.private = unique("key"), algorithm, _NEW_KEY[algorithm[:2]]()

    def published(self):
        algorithm = jwt.get_algorithm_by_name(self.algorithm)
        return algorithm.to_jwk(self.private.public_key(), as_dict=True) | {"kid": self.id}


class Issuer:
    def __init__(self, url):
        self.url, self.keys = url, [SigningKey()]
        self.metadata = {"issuer": url, "jwks_uri": f"{url}/keys"}
        self.status = 200
        self.readings = 0

    def auth(self, *grants, **settings):
        """The gateway's `auth` setting."""
        return {"oidc": {"issuer": self.url, "audience": AUDIENCE, "grants": grants} | settings}

    def jwt(self, key=None, **claims):
        """Signed with the newest key. A claim that is None is left out."""
        key, expiry = key or self.keys[-1], int(time.time()) + 3600
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "shop", "exp": expiry} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, key.private, key.algorithm, {"kid": key.id})

    async def discovery(self, request):
        self.readings += 1
        return web.json_response(self.metadata, status=self.status)

    async def key_set(self, request):
        return web.json_response({"keys": [key.published() for key in self.keys]})


@asynccontextmanager
async def issuing():
    issuer, app = Issuer(f"http://127.0.0.1:{(port := free_port())}"), web.Application()
    app.router.add_get("/.well-known/openid-configuration", issuer.discovery)
    app.router.add_get("/keys", issuer.key_set)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    try:
        yield issuer
    finally:
        await runner.cleanup()
