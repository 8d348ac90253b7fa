"""Serve it with: nexusgw dev payments.app:app"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
import nexusgw
from temporalio.client import Client

from payments.capture import Capture, CaptureActivities
from payments.cards import Cards
from payments.handler import PaymentsHandler
from payments.store import Store


def create_app(database: str, cards: Cards) -> nexusgw.App:
    @asynccontextmanager
    async def lifespan(temporal: Client | None) -> AsyncIterator[nexusgw.App]:
        async with asyncpg.create_pool(database, min_size=1) as pool:
            store = Store(pool)
            await store.create_tables()
            yield nexusgw.App(
                handlers=[PaymentsHandler(store, cards)],
                activities=[CaptureActivities(store, cards).take_money],
            )

    return nexusgw.App(workflows=[Capture], lifespan=lifespan)


app = create_app(os.getenv("PAYMENTS_DATABASE", "postgresql:///payments"), Cards())
