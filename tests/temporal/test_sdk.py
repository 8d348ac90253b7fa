"""The start-up check of the SDK, and that one module keeps the SDK's private names."""

import ast
import subprocess
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from harness.gateways import ROOT, environment
from harness.names import free_port
from nexusgw.temporal import sdk

PACKAGES = [Path(str(files(name))) for name in ("nexusgw", "nexusgw_services")]


def test_this_sdk_has_all_that_is_needed():
    sdk.check()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            "del temporalio.worker._nexus._NexusMiddlewareForInterceptors",
            "temporalio.worker._nexus._NexusMiddlewareForInterceptors(interceptors)",
        ),
        ("temporalio.nexus.Info = lambda new_field: None", "temporalio.nexus.Info(endpoint,"),
    ],
)
def test_an_sdk_that_has_changed_is_refused_in_one_line_that_names_the_change(
    change, named, tmp_path
):
    program = f"import temporalio.worker; {change}; from nexusgw.cli.main import main; main()"
    command = [sys.executable, "-c", program, "serve", f"--port={free_port()}"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=environment(), capture_output=True, text=True, timeout=120
    )
    [line] = ran.stderr.splitlines()
    assert ran.returncode != 0
    assert named in line
    assert f"temporalio=={sdk.NEWEST_TESTED}.*" in line


def pins(file):
    lines = (ROOT / file).read_text().splitlines()
    pinned = (Requirement(line) for line in lines if line and not line.startswith("#"))
    return {pin.name: Version(next(iter(pin.specifier)).version) for pin in pinned}


def test_the_versions_that_are_promised_are_those_that_are_tested():
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = {
        requirement.name: Version(bound.version)
        for requirement in map(Requirement, lines)
        for bound in requirement.specifier
        if bound.operator == ">="
    }
    oldest = {name: v for name, v in pins("requirements.oldest").items() if name in floors}
    assert oldest == {name: floors[name] for name in {"temporalio", "protobuf", *oldest}}
    assert pins("requirements.lock")["temporalio"].release[:2] == Version(sdk.NEWEST_TESTED).release


def private_imports(file):
    return [
        f"{node.module}.{alias.name}"
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("temporalio")
        for alias in node.names
        if "._" in f"{node.module}.{alias.name}"
    ]


def test_no_module_imports_a_private_name_past_the_check():
    sources = [file for package in PACKAGES for file in package.rglob("*.py")]
    assert [name for file in sources for name in private_imports(file)] == []
