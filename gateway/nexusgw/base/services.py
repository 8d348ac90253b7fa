"""Finding the parts of the built-in services. A service has only the parts that it needs.

Each part is imported when it is asked for, so that `nexusgw --help` loads the commands alone.
"""

from importlib import import_module
from importlib.resources import files
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from typing import Any

from nexusgw_services import SERVICES


def parts(module: str, name: str) -> list[Any]:
    """What has that name in that module, from each service that has the module."""
    paths = (f"nexusgw_services.{service}.{module}" for service in SERVICES)
    return [getattr(import_module(path), name) for path in paths if find_spec(path)]


def folders(name: str) -> dict[str, Traversable]:
    """The folder of that name, by each service that has one."""
    found = {service: files("nexusgw_services") / service / name for service in SERVICES}
    return {service: folder for service, folder in found.items() if folder.is_dir()}
