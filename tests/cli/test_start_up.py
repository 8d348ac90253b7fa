"""Help comes at once, because a command imports what it needs only when it runs."""

import subprocess
import sys
from importlib.metadata import version

# What typer itself loads is allowed.
NEW_PACKAGES = """
import atexit, runpy, sys, typer

before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
runpy.run_module("nexusgw", run_name="__main__")
"""


def test_help_imports_only_typer_and_the_standard_library():
    command = [sys.executable, "-c", NEW_PACKAGES, "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    packages = {module.partition(".")[0] for module in ran.stderr.split()}
    assert "A Nexus gateway for Temporal." in ran.stdout
    assert packages - sys.stdlib_module_names - {"typer"} == {"nexusgw", "nexusgw_services"}


def test_version_is_that_of_the_installed_package():
    command = [sys.executable, "-m", "nexusgw", "--version"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ran.stdout == f"nexusgw {version('nexusgw')}\n"
