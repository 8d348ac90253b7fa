"""Running a Compose file's services as plain processes.

Commands, variables, health checks and mounted files are the file's own. What a container would
provide is translated: each exposed port becomes a free one on loopback, and each mount a folder.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from harness.children import Child
from harness.gateways import ROOT, environment
from harness.names import free_port
from harness.postgres import PostgresServer, execute
from harness.proxy import CADDY
from nexusgw.base.programs import conda_prefix
from nexusgw.temporal.dev_server import find_temporal

SEAWEEDFS = "seaweedfs=4.18"
_ENTRY_POINTS = {"temporal": ["temporal"], "seaweedfs": ["weed"]}


async def compose_config(**variables):
    """`docker compose config`, run to its end. A developer's `.env` is left out."""
    compose = await conda_prefix("docker-compose=5") / "bin" / "docker-compose"
    return subprocess.run(
        [compose, "--env-file", os.devnull, "config", "--format=json"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


class Service(Child):
    probe = None

    async def ready(self):
        if self.probe is None:
            return True
        ran = await asyncio.to_thread(subprocess.run, self.probe, capture_output=True, **self.popen)
        return ran.returncode == 0 or await asyncio.sleep(0.3)


class Plain:
    def __init__(self, config, folder, exits):
        self.services, self.folder, self._exits = json.loads(config)["services"], folder, exits
        self.ports = {
            (name, str(port)): free_port()
            for name, service in self.services.items()
            for port in service.get("expose", ())
        }
        self.processes = {}

    async def up(self):
        """Each service starts as soon as those that it depends on are healthy, or done."""
        programs = [Path(sys.executable).parent, Path(await find_temporal()).parent]
        programs += [await conda_prefix(package) / "bin" for package in (CADDY, SEAWEEDFS)]
        programs.append(await self._postgres())
        self._path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])

        async def start(name):
            await asyncio.gather(*(starts[o] for o in self.services[name].get("depends_on", ())))
            await self.run(name)

        async with asyncio.TaskGroup() as group:
            starts = {name: group.create_task(start(name)) for name in self.services}

    async def run(self, name):
        """Start one copy of a service. If it is not meant to stay up, it must succeed."""
        service, child = self.services[name], self._child(name)
        if name == "postgres":
            assert await child.ready(), "its health check fails"
        elif "restart" in service:
            self.processes[name] = await self._exits.enter_async_context(child)
        else:
            child.spawn()
            assert await child.ended() == 0, child.output

    async def _postgres(self):
        """The image's entry point is not to be had, so the harness's server stands in for it."""
        server = await self._exits.enter_async_context(await PostgresServer.create())
        database = self.services["postgres"]["environment"]["POSTGRES_DB"]
        await execute(server.url, f"CREATE DATABASE {database}")
        self.ports["postgres", "5432"] = server.port
        return next(Path(part).parent for part in server.command if part.endswith("bin/postgres"))

    def _child(self, name):
        service, home = self.services[name], self.folder / name
        home.mkdir(exist_ok=True)
        mounts = {m["target"]: self._mount(name, m) for m in service.get("volumes", ())}

        def local(text):
            text = self._addresses(name, text)
            for target, path in mounts.items():
                text = text.replace(target, str(path))
            return text

        env = {variable: local(value) for variable, value in service.get("environment", {}).items()}
        env = environment() | env | {"PATH": self._path, "HOME": str(home)}
        command = [*_ENTRY_POINTS.get(name, ()), *map(local, service.get("command") or ())]
        if name == "seaweedfs":
            command += _inner_addresses()
        child = Service(command, home / "output.log", cwd=home, env=env)
        if check := service.get("healthcheck"):
            child.probe = [local(word) for word in check["test"][1:]]
        return child

    def _mount(self, name, mount):
        if mount["type"] == "volume":
            (path := self.folder / "volumes" / mount["source"]).mkdir(parents=True, exist_ok=True)
            return path
        source = Path(mount["source"])
        for file in filter(Path.is_file, [source, *source.rglob("*")]):
            copy = self.folder / name / file.relative_to(source.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(self._addresses(name, file.read_text()))
        return self.folder / name / source.name

    def _addresses(self, name, text):
        """`SERVICE:PORT` is that service's port, which it must expose. Any other is our own."""

        def moved(match):
            host, port = match.groups()
            if host is not None:
                return f"127.0.0.1:{self.ports[host, port]}"
            return str(self.ports.get((name, port), port))

        hosts = "|".join(map(re.escape, self.services))
        return re.sub(rf"\b(?:({hosts}):)?(\d{{4}})\b", moved, text).replace("0.0.0.0", "127.0.0.1")


def _inner_addresses():
    """SeaweedFS's parts talk on ports that a container would keep to itself."""
    parts = ("master", "volume", "filer")
    ports = [*(f"{part}.port" for part in parts), *(f"{p}.port.grpc" for p in (*parts, "s3"))]
    return [f"-{port}={free_port()}" for port in ports]
