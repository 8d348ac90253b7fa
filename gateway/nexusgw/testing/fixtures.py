"""pytest fixtures. Put `pytest_plugins = ["nexusgw.testing.fixtures"]` in the root conftest.py."""

from collections.abc import AsyncIterator
from typing import Any

import pytest
import pytest_asyncio

from nexusgw import testing
from nexusgw.app.app import App
from nexusgw.client.client import Client


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "nexusgw(**settings): settings for the `gateway` fixture")


@pytest.fixture
def nexusgw_app() -> App:
    """Define a fixture of this name that returns your app."""
    pytest.fail("Define a fixture named nexusgw_app that returns your nexusgw.App.", pytrace=False)


@pytest.fixture
def nexusgw_settings() -> dict[str, Any]:
    """Define a fixture of this name to give settings to every test's gateway."""
    return {}


@pytest_asyncio.fixture
async def gateway(
    request: pytest.FixtureRequest, nexusgw_app: App, nexusgw_settings: dict[str, Any]
) -> AsyncIterator[testing.LocalGateway]:
    """A new gateway for each test. The `nexusgw` mark that is nearest to the test wins."""
    settings = dict(nexusgw_settings)
    for mark in reversed(list(request.node.iter_markers("nexusgw"))):
        settings |= mark.kwargs
    async with testing.gateway(nexusgw_app, **settings) as local:
        yield local


@pytest.fixture
def client(gateway: testing.LocalGateway) -> Client:
    """A client of that gateway, with no key."""
    return gateway.client()
