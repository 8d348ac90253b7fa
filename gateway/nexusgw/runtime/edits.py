"""Noticing that someone has saved a file."""

import logging
import sys
from collections.abc import AsyncIterator
from importlib.util import cache_from_source
from pathlib import Path

from watchfiles import Change, PythonFilter, awatch

from nexusgw.base.log import log

logging.getLogger("watchfiles").setLevel(logging.WARNING)


async def edits(settings_file: Path) -> AsyncIterator[set[Path]]:
    """Each burst of changes to the settings, or to Python files under the working directory."""
    here, settings_file, is_python = Path.cwd(), settings_file.resolve(), PythonFilter()

    def matters(change: Change, path: str) -> bool:
        if not (file := Path(path)).is_relative_to(here) or file == settings_file:
            return file == settings_file
        # From here down, since the project itself may lie in a folder that the filter ignores.
        return is_python(change, str(file.relative_to(here)))

    roots = [here] if settings_file.is_relative_to(here) else [here, settings_file]
    async for changes in awatch(*roots, watch_filter=matters, ignore_permission_denied=True):
        files = {Path(path) for _, path in changes}
        for file in files - {settings_file}:
            # Python trusts its bytecode while the source has the same size and the same second.
            Path(cache_from_source(file)).unlink(missing_ok=True)
        yield files


async def warn_of_first_edit(settings_file: Path) -> None:
    """Only what this process has read is watched, which is cheap in a folder of any size."""
    names = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    loaded = {Path(name) for name in names if name and "site-packages" not in name}
    files = {file for file in loaded if file.is_relative_to(Path.cwd())} | {settings_file.resolve()}
    folders = {file.parent for file in files if file.parent.is_dir()}
    async for changes in awatch(
        *folders, watch_filter=lambda _, path: Path(path) in files, recursive=False
    ):
        log.warning(
            "%s has changed, and the gateway still runs what it held before. "
            "Restart it, or run `nexusgw dev` with --reload.",
            Path(min(path for _, path in changes)).name,
        )
        return
