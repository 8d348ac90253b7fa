"""The Helm chart, with the values of its guide. No pod runs: there is no node to run one."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from harness.callers import calling
from harness.children import Child
from harness.gateways import ROOT, environment
from harness.kubernetes import kubernetes
from harness.names import free_port, unique
from harness.pages import Server
from harness.waiting import eventually
from nexusgw.base.programs import conda_prefix
from nexusgw.base.settings import load_settings

pytestmark = pytest.mark.slow

CHART = ROOT / "deploy" / "chart"
GUIDE = (ROOT / "docs/guides/kubernetes.md").read_text()
[VALUES] = re.findall(r'title="values.yaml"\n(.*?)```', GUIDE, re.DOTALL)
EVERYTHING = {
    "filesFromSecrets": ["tls", "signing.secret"],
    "podAnnotations": {"prometheus.io/scrape": "true"},
    "podSpec": {"serviceAccountName": "payments", "tolerations": [{"operator": "Exists"}]},
    "settings": {
        "poll": None,
        "public_url": "https://nexus.example.com",
        "tls": {"cert_file": "/secrets/tls/tls.crt", "key_file": "/secrets/tls/tls.key"},
    },
}


@pytest.fixture
async def helm(tmp_path):
    program = await conda_prefix("kubernetes-helm=4") / "bin" / "helm"
    (tmp_path / "guide.yaml").write_text(VALUES)

    async def helm(*command, kubeconfig=os.devnull, **values):
        (tmp_path / "more.json").write_text(json.dumps(values))
        options = [f"--kubeconfig={kubeconfig}", "--values=guide.yaml", "--values=more.json"]
        return await asyncio.to_thread(
            subprocess.run,
            [program, *command, CHART, *options],
            cwd=tmp_path,
            env={"HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    return helm


async def rendered(helm, **values):
    ran = await helm("template", "nexusgw", **values)
    assert ran.returncode == 0, ran.stderr
    return list(filter(None, YAML(typ="safe").load_all(ran.stdout)))


async def containers(helm, **values):
    templates = (o["spec"].get("template") for o in await rendered(helm, **values))
    return {c["name"]: c for t in filter(None, templates) for c in t["spec"]["containers"]}


def variables_of(container, database):
    """As a kubelet would give them."""
    given = {entry["name"]: entry.get("value", database) for entry in container["env"]}
    return {name: value.replace("$$", "$") for name, value in given.items()}


@pytest.mark.parametrize("values", [{}, EVERYTHING])
async def test_helm_finds_no_fault(helm, values):
    ran = await helm("lint", "--strict", **values)
    assert ran.returncode == 0, ran.stdout


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"image": {"repository": ""}}, "Set image.repository"),
        ({"database": {"secret": ""}}, "Set database.secret"),
        ({"settings": {"temporal": None}}, "Set settings.temporal"),
        ({"settings": {"objects": ""}}, "Set settings.objects"),
        ({"settings": {"database": "postgresql://me:secret@db/db"}}, "Remove settings.database"),
        ({"gateways": {"replicas": 3}}, "gateways"),
        ({"image": {"tag": 1.10}}, "/image/tag"),
    ],
)
async def test_a_mistake_in_the_values_is_named(helm, values, said):
    ran = await helm("template", "nexusgw", **values)
    assert ran.returncode != 0
    assert said in ran.stderr


async def test_settings_arrive_as_they_were_written(helm, monkeypatch):
    build = 'a: "b" # $(HOME) $$ {{ c }} ü'
    policies = {"Payments/Charge": {"retention": "30d"}}
    given = {"build": build, "inbox": False, "limits": {"memory": 2**30}, "policies": policies}
    worker = (await containers(helm, settings=given))["worker"]
    assert all("$(" not in entry.get("value", "").replace("$$", "") for entry in worker["env"])
    for name, value in variables_of(worker, "postgresql://db/db").items():
        monkeypatch.setenv(name, value)

    settings = load_settings()

    assert (settings.build, settings.inbox, settings.poll) == (build, False, "payments-queue")
    assert (settings.limits.memory, settings.limits.in_flight) == (2**30, 500)
    assert settings.policies["Payments/Charge"].retention == 30 * 86400
    assert settings.policies["payments/charge"].idempotency == "at_most_once"


async def test_a_real_api_server_accepts_every_object(helm, tmp_path):
    restricted = {f"pod-security.kubernetes.io/{how}": "restricted" for how in ("enforce", "warn")}
    async with kubernetes(tmp_path) as server:

        async def create(thing):
            group = "api/v1" if thing["apiVersion"] == "v1" else f"apis/{thing['apiVersion']}"
            path = f"/{group}/namespaces/shop/{thing['kind'].lower()}s"
            return await server.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", thing)

        namespace = {"metadata": {"name": "shop", "labels": restricted}}
        assert (await server.request("POST", "/api/v1/namespaces", namespace))[0].ok
        objects = [*await rendered(helm), *await rendered(helm, **EVERYTHING)]
        assert {o["kind"] for o in objects} == {
            "Deployment",
            "Service",
            "Job",
            "PodDisruptionBudget",
        }
        for thing in objects:
            reply, text = await create(thing)
            assert (reply.status, reply.headers.get("Warning")) == (201, None), text

        # The same server does object to a pod that may run as root.
        lax = await rendered(helm, podSpec={"securityContext": None})
        reply, _ = await create(next(o for o in lax if o["kind"] == "Job"))
        assert "runAsNonRoot" in reply.headers["Warning"]

        # Nothing would finish the migration's Job, so Helm is told not to wait for it.
        upgrade = ["upgrade", "--install", "--no-hooks", "--namespace=shop", "nexusgw"]
        for values in ({}, EVERYTHING):
            ran = await helm(*upgrade, kubeconfig=server.kubeconfig, **values)
            assert (ran.returncode, ran.stderr) == (0, "")
            assert ("--target-task-queue payments-queue" in ran.stdout) == (not values)


async def test_its_containers_serve_a_workflow_as_plain_processes(
    helm, polled_cluster, postgres, tmp_path
):
    port, queue = free_port(), unique("queue")
    settings = {name: polled_cluster.settings[name] for name in ("temporal", "namespace")}
    settings |= {"poll": queue, "objects": str(tmp_path / "objects"), "require_keys": True}
    found = await containers(helm, app="nexusgw_services.example.service:app", settings=settings)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = environment() | variables_of(found["gateway"], postgres) | {"PATH": path}
    env |= {"NEXUSGW_PORT": "tcp://127.0.0.1:80", "NEXUSGW_SERVICE_PORT": "80"}  # Service links.
    commands = {
        name: [w.replace("0.0.0.0", "127.0.0.1").replace("8480", str(port)) for w in c["command"]]
        for name, c in found.items()
    }

    async with Child(commands["migration"], tmp_path / "job.log", cwd=tmp_path, env=env) as job:
        assert await job.ended() == 0, job.output
    async with (
        Child(commands["worker"], tmp_path / "worker.log", cwd=tmp_path, env=env),
        Server(commands["gateway"], tmp_path, port, env=env) as gateway,
        calling(polled_cluster.callers) as callers,
        polled_cluster.endpoint(task_queue=queue) as endpoint,
    ):
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            reply = await gateway.http.get(found["gateway"][probe]["httpGet"]["path"])
            assert reply.status == 200, probe
        later = await callers.call(endpoint.spec.name, "greeter/greet_later", {"name": "Ada"})
        assert later == {"message": "Hello at last, Ada!"}

        # It started with no API key, and lets nobody in until there is one.
        assert (await gateway.http.start("greeter/greet", {"name": "Ada"})).status == 401
        [create] = re.findall("sh -c '(.*)'", (CHART / "templates/NOTES.txt").read_text())
        key = await asyncio.to_thread(subprocess.check_output, ["sh", "-c", create], env=env)
        admin = gateway.http.using(key.decode().strip())

        async def is_let_in():
            return (await admin.start("greeter/greet", {"name": "Ada"})).status == 200

        await eventually(is_let_in)
