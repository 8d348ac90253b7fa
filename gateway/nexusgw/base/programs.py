"""Programs from conda-forge, installed into the user's cache on first use."""

import fcntl
import re
from pathlib import Path

import platformdirs


async def conda_prefix(*specs: str) -> Path:
    """A folder that has these packages. Their programs are in its `bin`."""
    import rattler  # The container image leaves it out.

    cache = platformdirs.user_cache_path("nexusgw", ensure_exists=True)
    prefix = cache / re.sub(r"[^\w.]+", "-", " ".join(specs)).strip("-.")
    complete = prefix / ".complete"
    with (cache / "install.lock").open("w") as lock:
        if not complete.exists():
            fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be installing the same.
        if not complete.exists():
            virtual = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual)
            await rattler.install(
                records, prefix, cache_dir=cache / "packages", show_progress=False
            )
            complete.touch()
    return prefix
