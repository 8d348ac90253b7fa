import asyncio
import os
import tomllib
import uuid
from urllib.parse import urlsplit

import asyncpg
import pytest

from payments.app import create_app
from payments.cards import Cards

pytest_plugins = ["nexusgw.testing.fixtures"]


class WatchedCards(Cards):
    """Keeps each request's idempotency key. While `answering` is clear, a hold hangs."""

    def __init__(self):
        self.holds, self.captures = [], []
        self.asked, self.answering = asyncio.Event(), asyncio.Event()
        self.answering.set()

    async def hold(self, cents, *, idempotency_key):
        self.holds.append(idempotency_key)
        self.asked.set()
        await self.answering.wait()
        return await super().hold(cents, idempotency_key=idempotency_key)

    async def capture(self, cents, *, idempotency_key):
        self.captures.append(idempotency_key)


@pytest.fixture
def cards():
    return WatchedCards()


@pytest.fixture
async def database():
    """An empty database for each test, on the server that PAYMENTS_DATABASE names."""
    if not (url := os.getenv("PAYMENTS_DATABASE")):
        pytest.exit("Set PAYMENTS_DATABASE to a PostgreSQL URL. See README.md.", returncode=2)
    name, admin = f"test_{uuid.uuid4().hex}", await asyncpg.connect(url)
    await admin.execute(f"CREATE DATABASE {name}")
    parts = urlsplit(url)
    yield f"postgresql://{parts.netloc}/{name}?{parts.query}"
    await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await admin.close()


@pytest.fixture
def nexusgw_app(database, cards):
    return create_app(database, cards)


@pytest.fixture
def nexusgw_settings(pytestconfig):
    return tomllib.loads((pytestconfig.rootpath / "nexusgw.toml").read_text())


@pytest.fixture
def shop(gateway):
    return gateway.client(key="shop")
