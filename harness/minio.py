"""MinIO, with one empty bucket."""

import json

import aiohttp
from obstore.store import S3Store

from harness.children import Child
from harness.client import Http
from harness.names import free_port
from nexusgw.base.programs import conda_prefix

MINIO = "minio-server=2025"
BUCKET = "failure-logs"


class Minio(Child):
    """It keeps its data in `folder`, so it can be killed and started again."""

    @classmethod
    async def create(cls, folder):
        program, port = await conda_prefix(MINIO) / "bin" / "minio", free_port()
        (folder / "data" / BUCKET).mkdir(parents=True)
        env = {
            "MINIO_ROOT_USER": "gateway",
            "MINIO_ROOT_PASSWORD": "for-tests",
            "HOME": str(folder),
        }
        command = [program, "server", folder / "data", f"--address=127.0.0.1:{port}"]
        env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        server = cls(command, folder / "minio.log", env=env)
        server.url = f"http://127.0.0.1:{port}"
        server.variables = {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": env["MINIO_ROOT_USER"],
            "AWS_SECRET_ACCESS_KEY": env["MINIO_ROOT_PASSWORD"],
        }
        return server

    async def ready(self):
        try:
            return (await Http(self.url).get("/minio/health/cluster")).status == 200
        except aiohttp.ClientError:
            return False

    async def records(self, prefix):
        """The JSON objects under a prefix, by key."""
        store = S3Store(
            BUCKET,
            endpoint=self.url,
            access_key_id=self.variables["AWS_ACCESS_KEY_ID"],
            secret_access_key=self.variables["AWS_SECRET_ACCESS_KEY"],
            client_options={"allow_http": True},
        )
        keys = [found["path"] for found in await store.list_async(prefix).collect_async()]
        return {k: json.loads(bytes(await (await store.get_async(k)).bytes_async())) for k in keys}
