"""PostgreSQL: a server started here, or the operator's own."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg
from yarl import URL

from harness.children import Child
from harness.names import free_port, unique
from nexusgw.base.programs import conda_prefix


def unprivileged():
    """A prefix for programs that refuse to run as root.

    They become `nobody`, and keep the right to read what is installed under root's home.
    """
    if os.getuid() != 0:
        return []
    rights = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    keep = ["--securebits=+no_setuid_fixup", "--pdeathsig=keep"]
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *rights, *keep]


class PostgresServer(Child):
    stop_signal = signal.SIGINT  # A fast shutdown, which does not wait for clients to leave.

    @classmethod
    async def create(cls):
        programs, port = await conda_prefix("postgresql=18") / "bin", free_port()
        folder = Path(tempfile.mkdtemp(prefix="nexusgw-postgres-"))
        folder.chmod(0o777)
        data = f"--pgdata={folder / 'data'}"
        subprocess.run(
            [*unprivileged(), programs / "initdb", data, "-N", "-E", "UTF8", "-U", "gateway"],
            check=True,
            capture_output=True,
        )
        options = ["-D", folder / "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        server = cls([*unprivileged(), programs / "postgres", *options], folder / "postgres.log")
        server.url, server.port = f"postgresql://gateway@127.0.0.1:{port}/postgres", port
        return server

    async def ready(self):
        try:
            await (await asyncpg.connect(self.url)).close()
        except (OSError, asyncpg.PostgresError):
            return False
        return True

    async def __aexit__(self, *_):
        if self.running:
            self.signal(signal.SIGCONT)
            self.process.send_signal(signal.SIGQUIT)  # Also ends its backends.
            await self.ended()
        shutil.rmtree(self.log.parent, ignore_errors=True)


@asynccontextmanager
async def shared_postgres():
    """The URL of a server, for tests that do not stop it."""
    if url := os.getenv("TEST_POSTGRES_URL"):
        yield url
    else:
        async with await PostgresServer.create() as server:
            yield server.url


@asynccontextmanager
async def new_database(server_url):
    name = unique("nexusgw-test")
    await execute(server_url, f'CREATE DATABASE "{name}"')
    try:
        yield str(URL(server_url).with_path(name, keep_query=True))
    finally:
        await execute(server_url, f'DROP DATABASE "{name}" WITH (FORCE)')


async def execute(url, sql):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(sql)
    finally:
        await connection.close()
