"""Clients that two generators make of the OpenAPI document."""

import json
import shutil
import venv

import pytest

from harness.gateways import ROOT
from harness.installs import PIP, run

CALLERS = ROOT / "interop/generated"
NODE_MODULES = ROOT / "interop/typescript/node_modules"
DECLINED = [{"type": "CardDeclined", "details": [{"limit": 100_000}]}]


@pytest.fixture
async def folder(gateway, tmp_path):
    document = await gateway.get("/nexus/endpoints/main/openapi.json")
    (tmp_path / "openapi.json").write_text(json.dumps(document.json))
    shutil.copytree(CALLERS, tmp_path, dirs_exist_ok=True)
    return tmp_path


async def test_openapi_python_client(gateway, folder):
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    await run(
        *PIP, "--python", python, "install", "--no-compile", "-r", CALLERS / "requirements.txt"
    )
    (folder / "config.yaml").write_text("post_hooks: []")  # They only format the code.
    generate = [python, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    options = ["--path=openapi.json", "--config=config.yaml", "--meta=none", "--output-path=api"]
    await run(*generate, *options, cwd=folder)

    printed = await run(python, "caller.py", gateway.url, cwd=folder)
    assert json.loads(printed) == [75, "receipt-generated-py-1", DECLINED, "canceled"]


async def test_hey_api(gateway, folder):
    (folder / "node_modules").symlink_to(NODE_MODULES)
    await run(NODE_MODULES / ".bin/openapi-ts", "-i", "./openapi.json", "-o", "api", cwd=folder)
    options = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "node16"]
    await run(NODE_MODULES / ".bin/tsc", *options, "caller.ts", cwd=folder)

    printed = await run("node", "caller.js", gateway.url, cwd=folder)
    assert json.loads(printed) == [75, "receipt-generated-ts-1", DECLINED, "canceled"]
