"""The last release, taken from git, to run beside this code."""

import subprocess

from harness.gateways import ROOT

VERSION, COMMIT = "0.1.0", "9a7f930ed1178f61e00a5b424eb566315a16f9a6"
_SOURCE_ROOTS = ("gateway", "services", "proto")


def export_release(folder):
    """Put its sources in `folder`. Gives the `env` under which a `GatewayProcess` runs them.

    It runs on the dependencies that are installed here, and its app may import only what it had.
    """
    archive = subprocess.run(
        ["git", "archive", COMMIT, *_SOURCE_ROOTS], cwd=ROOT, capture_output=True
    )
    assert archive.returncode == 0, (
        f"git does not have release {VERSION}. In a shallow clone, run `git fetch --unshallow`.\n"
        f"{archive.stderr.decode()}"
    )
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": ":".join(str(folder / root) for root in _SOURCE_ROOTS)}
