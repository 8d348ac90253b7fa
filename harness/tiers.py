"""`pytest --quick`: the tests that need no server, and no server for them.

A test is chosen by the fixtures that it asks for and by what its file imports, so there is no list
of tests to keep. One that is chosen and then starts a server fails.
"""

import pytest

from harness.children import Child
from harness.gateways import in_process

_SERVER_FIXTURES = {"cluster", "polled_cluster", "postgres_server", "browser"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests that need no server")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_quick(item)])
        items[:] = filter(_is_quick, items)


def _is_quick(item):
    return (
        not any(mark.name in ("slow", "server") for mark in item.iter_markers())
        and _SERVER_FIXTURES.isdisjoint(item.fixturenames)
        and not any(map(_starts_servers, vars(item.module).values()))
    )


def _starts_servers(imported):
    return imported is in_process or (isinstance(imported, type) and Child in imported.__mro__)


@pytest.fixture(scope="session", autouse=True)
def _no_servers(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("quick"):
            patch.setattr(Child, "spawn", _refuse)
        yield


def _refuse(child):
    pytest.fail(f"A quick test may not start {child.command}. Mark it `server` or `slow`.")
