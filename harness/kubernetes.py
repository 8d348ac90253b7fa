"""A Kubernetes API server with its etcd, on loopback. There is no node, so no pod runs."""

import json
import secrets
import ssl
from contextlib import asynccontextmanager

import aiohttp
import trustme

from harness.children import Child
from harness.names import accepts, free_port
from nexusgw.base.programs import conda_prefix


class Etcd(Child):
    @classmethod
    async def create(cls, folder):
        program, port = await conda_prefix("etcd=3") / "bin" / "etcd", free_port(1)
        clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{port + 1}"
        options = [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"]
        options += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
        options += [f"--initial-cluster=default={peers}", f"--data-dir={folder / 'etcd'}"]
        server = cls([program, *options], folder / "etcd.log")
        server.url, server.port = clients, port
        return server

    async def ready(self):
        return accepts(self.port)


class KubernetesServer(Child):
    """`kubeconfig` is a file that makes its holder this server's admin."""

    @classmethod
    async def create(cls, folder, etcd):
        program = await conda_prefix("kubernetes-server=1.34") / "bin" / "kube-apiserver"
        port, token, authority = free_port(), secrets.token_hex(), trustme.CA()
        url, ca_file = f"https://127.0.0.1:{port}", folder / "ca.pem"
        certificate, key = folder / "server.pem", folder / "server.key"
        issued = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(ca_file)
        issued.cert_chain_pems[0].write_to_path(certificate)
        issued.private_key_pem.write_to_path(key)
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        options = {
            "etcd-servers": etcd.url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",  # Any other refuses a loopback address.
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "token-auth-file": folder / "tokens.csv",
            "service-account-issuer": url,
            "service-account-key-file": certificate,
            "service-account-signing-key-file": key,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        server = cls([program, *flags], folder / "kubernetes.log", env={})
        server.url, server.port, server.token, server.ca_file = url, port, token, ca_file
        server.kubeconfig = folder / "kubeconfig"
        server.kubeconfig.write_text(json.dumps(_kubeconfig(url, ca_file, token)))
        server.kubeconfig.chmod(0o600)
        return server

    async def ready(self):
        return accepts(self.port) and (await self.request("GET", "/readyz"))[0].ok

    async def request(self, method, path, body=None):
        """The reply, and its text."""
        headers = {"Authorization": f"Bearer {self.token}"}
        trust = ssl.create_default_context(cafile=self.ca_file)
        async with (
            aiohttp.ClientSession(headers=headers) as session,
            session.request(method, self.url + path, json=body, ssl=trust) as reply,
        ):
            return reply, await reply.text()


@asynccontextmanager
async def kubernetes(folder):
    async with (
        await Etcd.create(folder) as etcd,
        await KubernetesServer.create(folder, etcd) as server,
    ):
        yield server


def _kubeconfig(url, ca_file, token):
    cluster = {"server": url, "certificate-authority": str(ca_file)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
