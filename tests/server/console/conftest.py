"""A real Chromium. Any test fails if a page breaks its own policy, or reaches for another host."""

import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from harness import scripted
from harness.scripted import behind_temporal

TEMPORAL_UI = "http://temporal-ui.test"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
async def browser():
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not installed. On Debian: apt-get install chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        yield browser
        await browser.close()


@pytest.fixture(scope="module")
def app():
    return scripted.app


@pytest.fixture(scope="module")
async def gateway(cluster, app, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    async with behind_temporal(cluster, folder, app, temporal_ui_url=TEMPORAL_UI) as gateway:
        yield gateway


@asynccontextmanager
async def _watched(browser, url, **options):
    async with await browser.new_context(base_url=url, **options) as context:
        context.set_default_timeout(60_000)
        page, faults = await context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        yield page
        assert not faults


@pytest.fixture
async def page(browser, gateway):
    async with _watched(browser, gateway.url) as page:
        yield page


@pytest.fixture
async def bare_page(browser, gateway):
    """With JavaScript off."""
    async with _watched(browser, gateway.url, java_script_enabled=False) as page:
        yield page
