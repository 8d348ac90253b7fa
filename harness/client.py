"""A caller with curl."""

import json
from contextlib import nullcontext
from dataclasses import dataclass

import aiohttp
from multidict import CIMultiDictProxy
from yarl import URL

from harness.waiting import eventually


@dataclass
class Reply:
    status: int
    headers: CIMultiDictProxy
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def token(self):
        return self.headers["Nexus-Operation-Token"]

    @property
    def replayed(self):
        return self.headers.get("Idempotent-Replayed") == "true"

    @property
    def message(self):
        return self.json["message"]

    @property
    def failure_type(self):
        """The type of a handler error, or of the application failure inside a 424."""
        if self.status != 424:
            return self.json["details"]["type"]
        return self.json["cause"]["details"]["applicationFailureInfo"]["type"]

    def __repr__(self):
        return f"<{self.status} {self.body[:400]!r}>"


class Http:
    """Each request has a connection of its own, so a restarted server is never a surprise.

    A caller that sends many, and retries, may give a `session` whose connections are kept.
    """

    def __init__(self, url, key=None, ssl=True, session=None):
        self.url, self.key, self.ssl, self._session = url, key, ssl, session

    def using(self, key):
        return Http(self.url, key, self.ssl, self._session)

    async def request(self, method, path, value=None, *, data=None, headers=None, **query):
        """`value` is sent as JSON, and `data` as it is. `path` is already percent-encoded."""
        headers = dict(headers or {})
        if value is not None:
            data, headers = (
                json.dumps(value).encode(),
                {"Content-Type": "application/json"} | headers,
            )
        if self.key is not None:
            headers.setdefault("Authorization", f"Bearer {self.key}")
        opened = nullcontext(self._session) if self._session else aiohttp.ClientSession()
        async with opened as session:
            response = await session.request(
                method,
                URL(self.url + path, encoded=True).extend_query(query),
                data=data,
                headers=headers,
                skip_auto_headers=["Content-Type"],
                ssl=self.ssl,
                allow_redirects=False,
            )
            return Reply(response.status, response.headers, await response.read())

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, value=None, **options):
        return await self.request("POST", path, value, **options)

    async def start(self, operation, value=None, *, id=None, on="main", headers=None, **options):
        """`operation` is `service/operation`, `id` the request ID and `on` the endpoint."""
        headers = ({"Nexus-Request-Id": id} if id else {}) | (headers or {})
        path = f"/nexus/endpoints/{on}/services/{operation}"
        return await self.post(path, value, headers=headers, **options)

    async def call(self, operation, value=None, **options):
        """Start, and wait for the outcome."""
        reply = await self.start(operation, value, **options)
        return await self.result(reply.token) if reply.status == 201 else reply

    async def cancel(self, operation, token, *, on="main"):
        headers = {"Nexus-Operation-Token": token}
        return await self.start(f"{operation}/cancel", on=on, headers=headers)

    async def result(self, token, headers=None):
        return await self.get(f"/operations/{token}/result", wait="90s", headers=headers)

    async def operation(self, token, until=lambda view: True):
        """The operation's JSON, as soon as `until` holds for it."""

        async def matching():
            view = (await self.get(f"/operations/{token}")).json
            return until(view) and view

        return await eventually(matching)

    async def services_url(self, endpoint="main"):
        """What Temporal's registry should hold for an endpoint."""
        return (await self.get(f"/admin/endpoints/{endpoint}")).json["url"]

    async def is_ready(self):
        try:
            return (await self.get("/readyz")).status == 200
        except aiohttp.ClientError:
            return False
