"""Runs the examples on a page of the docs, top to bottom, in one folder.

| Block | What happens |
|---|---|
| ```` ```python title="app.py" ```` | Any block with a title is saved under that name. |
| ```` ```console ```` | Each `$ ` line runs in bash, and must print the lines under it. |
| any other | It is only shown. |

In expected output `...` stands for any text, and spacing is free. A command must exit with 0
unless it ends in a comment such as `# exit status 4`. Exported variables last to the end of the
page. `make run`, `nexusgw dev` and `nexusgw serve` keep running until the next of them, and
`uvicorn`, or a second gateway with `--port 8481`, to the end of the page. The usual ports are
swapped for free ones.
"""

import asyncio
import os
import re
import shlex
import signal
import sys
from pathlib import Path

from harness.children import Child
from harness.client import Http
from harness.gateways import ROOT, environment
from harness.names import accepts, free_port
from harness.waiting import eventually

_BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_PRELUDE = "set -o pipefail; trap 'export -p > $BASH_ENV' EXIT"
_BIN = Path(sys.executable).parent


class Server(Child):
    """A command that serves until Ctrl-C."""

    def __init__(self, command, folder, port, **popen):
        super().__init__(command, folder / "server.log", cwd=folder, **popen)
        self.http = Http(f"http://127.0.0.1:{port}")

    async def ready(self):
        return await self.http.is_ready()

    async def stop(self):
        self.signal(signal.SIGINT)
        return await self.ended()


async def run_page(page, folder):
    """Returns the commands that it ran."""
    shell = _Shell(folder)
    try:
        for language, title, text in _BLOCK.findall(shell.with_ports((ROOT / page).read_text())):
            if title:
                (folder / title).write_text(text)
            elif language == "console":
                for command, expected in _STEP.findall(text):
                    await shell.run(command, expected)
    finally:
        await shell.stop_server()
        if shell.service is not None:
            await shell.service.kill()
    return shell.history


def prints(expected, output):
    pattern = ".*".join(re.escape("".join(part.split())) for part in expected.split("..."))
    return re.fullmatch(pattern, "".join(output.split())) is not None


class _Shell:
    def __init__(self, folder):
        self.folder, self.history, self.server = folder, [], None
        self.port, self.temporal = free_port(), free_port(10, 1000)
        self.service, self.service_port = None, free_port()
        self.env = environment(port=self.port, url=f"http://127.0.0.1:{self.port}")
        self.env["PATH"] = f"{_BIN}{os.pathsep}{self.env['PATH']}"
        self.env["BASH_ENV"] = str(folder / ".exported")

    def with_ports(self, text):
        ports = {"8480": self.port} | {str(7233 + n): self.temporal + n for n in (0, 10, 1000)}
        ports["8000"] = ports["8481"] = self.service_port
        text = re.sub(rf"\b({'|'.join(ports)})\b", lambda found: str(ports[found[1]]), text)
        return text.replace(".venv/bin/", f"{_BIN}/")

    async def run(self, command, expected):
        self.history.append(command)
        if command.startswith("uvicorn ") or command.endswith(f"--port {self.service_port}"):
            log = self.folder / "service.log"
            self.service = Child(shlex.split(command), log, cwd=self.folder, env=self.env)
            await self.service.start()
            await eventually(lambda: accepts(self.service_port))
            return
        if served := self._serving(shlex.split(command, comments=True)):
            await self.stop_server()
            command = ["bash", "-c", f"exec {shlex.join(served)}"]
            self.server = Server(command, self.folder, self.port, env=self.env)
            await self.server.start()
            return
        process = await asyncio.create_subprocess_exec(
            *("bash", "-c", f"{_PRELUDE}\n{command}"),
            cwd=self.folder,
            env=self.env,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output = (await process.communicate())[0].decode()
        status = re.search(r"# exit status (\d+)$", command)
        assert process.returncode == (int(status[1]) if status else 0), f"$ {command}\n{output}"
        assert prints(expected, output), f"$ {command}\n{output}\nExpected:\n{expected}"

    def _serving(self, words):
        dev = [f"--temporal-port={self.temporal}", f"--data={self.folder / '.nexusgw'}"]
        match [Path(words[0]).name, *words[1:]]:
            case ["make", "run"]:  # With the packages that the tests run on.
                set_up = [f"BIN={_BIN}", "--assume-old=.venv/.run"]
                return ["make", "-C", str(ROOT), *set_up, "run", f"ARGS={shlex.join(dev)}"]
            case ["nexusgw", "dev", *_]:
                return [*words, *dev]
            case ["nexusgw", "serve", *_]:
                return words
        return None

    async def stop_server(self):
        if self.server is not None and self.server.running:
            await self.server.stop()
            await eventually(lambda: not accepts(self.port) and not accepts(self.temporal))
