"""MongoDB."""

from harness.children import Child
from harness.names import accepts, free_port
from nexusgw.base.programs import conda_prefix


class MongoServer(Child):
    """It keeps its data in `folder`, so it can be stopped and started again."""

    @classmethod
    async def create(cls, folder):
        program, port = await conda_prefix("mongodb=8") / "bin" / "mongod", free_port()
        (folder / "data").mkdir(parents=True)
        options = ["--bind_ip=127.0.0.1", f"--port={port}", "--nounixsocket"]
        options += [f"--dbpath={folder / 'data'}", "--wiredTigerCacheSizeGB=0.25"]
        server = cls([program, *options], folder / "mongodb.log")
        server.url, server.port = f"mongodb://127.0.0.1:{port}", port
        return server

    async def ready(self):
        return accepts(self.port)
