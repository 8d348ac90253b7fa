"""Adding or removing a service touches its own folder and one list, and nothing else."""

import json
import os
import shutil

import pytest

from harness.gateways import ROOT, GatewayProcess, nexusgw
from nexusgw_services import SERVICES

pytestmark = pytest.mark.slow

MENU = {
    "__init__.py": "",
    "migrations/sqlite/0001_menu.sql": """
CREATE TABLE dishes (name TEXT NOT NULL);
INSERT INTO dishes VALUES ('soup');
""",
    "settings.py": """
from nexusgw.extension.settings import Section

class Prices(Section):
    currency: str = "EUR"

class MenuSettings(Section):
    menu: Prices = Prices()

SETTINGS = MenuSettings
""",
    "service.py": """
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from nexusgw.extension.service import Service
from nexusgw_services.menu.settings import MenuSettings

async def open_service(host):
    @service_handler(name="menu")
    class Menu:
        @sync_operation
        async def today(self, ctx: StartOperationContext, _: dict) -> str:
            [(dish,)] = await host.database.fetch("SELECT name FROM dishes")
            return f"{dish} for 3 {host.settings_of(MenuSettings).menu.currency}"

    return Service(handlers=[Menu()])
""",
    "commands.py": """
from typer import Typer
from nexusgw.extension.commands import DEFAULT_URL, BuiltIn, Url

commands = Typer(name="menu")

@commands.command()
def today(url: Url = DEFAULT_URL):
    print(BuiltIn(url, "menu").call("today", {}))
""",
    "pages.py": """
from nexusgw.extension.pages import ConsoleSection

async def today(visit):
    return visit.page("menu/today", offer=await visit.read("menu", "today", {}))

SECTION = ConsoleSection("menu", "The menu", [("GET", "", "viewer", today)])
""",
    "templates/today.html": '{% extends "base.html" %}{% block main %}{{ offer }}{% endblock %}',
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the services, which the processes that the test starts use instead."""
    copy = tmp_path / "source" / "nexusgw_services"
    shutil.copytree(ROOT / "services" / "nexusgw_services", copy)
    monkeypatch.setenv("PYTHONPATH", str(copy.parent), prepend=os.pathsep)
    return copy


async def page(gateway, path):
    reply = await gateway.http.get(path)
    assert reply.status == 200, reply
    return reply.body.decode()


async def test_a_new_service_brings_its_tables_settings_commands_and_pages(package, tmp_path):
    for name, text in MENU.items():
        (file := package / "menu" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (package / "__init__.py").write_text(f"SERVICES = {(*SERVICES, 'menu')}")

    async with GatewayProcess(None, tmp_path, menu__currency="CHF") as gateway:
        ran = await nexusgw("menu", "today", url=gateway.http.url)
        assert ran.out == "soup for 3 CHF\n", ran
        assert '<a href="/console/menu">The menu</a>' in await page(gateway, "/console")
        assert "soup for 3 CHF" in await page(gateway, "/console/menu")


@pytest.mark.parametrize(
    ("service", "command", "section"),
    [
        ("dlq", "dlq", "Dead letters"),
        ("pipeline", "pipeline", "Pipelines"),
        ("runs", "run", "Runs"),
    ],
)
async def test_the_gateway_runs_without_a_service(service, command, section, package, tmp_path):
    shutil.rmtree(package / service)
    others = [name for name in SERVICES if name != service]
    (package / "__init__.py").write_text(f"SERVICES = {others}")

    assert "No such command" in (await nexusgw(command)).err
    async with GatewayProcess(None, tmp_path) as gateway:
        served = json.loads(await page(gateway, "/nexus/endpoints/main/services"))["services"]
        assert {each["name"] for each in served} == set(others)
        assert f">{section}</a>" not in await page(gateway, "/console/endpoints")
