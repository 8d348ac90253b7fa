"""Writing pipelines briefly, and calling the service."""

import json

from harness.names import unique
from harness.waiting import eventually
from nexusgw_services.pipeline.names import Address, workflow_id


def step(function, *next, **parameters):
    return {
        "type": "transformation",
        "transformation_fn": function,
        "transformation_params": parameters,
        "next": list(next),
    }


def check(key, operator, *value):
    return {"check": {"key": key, "operator": operator} | ({"value": value[0]} if value else {})}


def end(target):
    return {"type": "end", "target_id": target}


def fork(*next):
    return {"type": "condition-branching", "filters": {"all": {"next": list(next)}}}


def to_each(targets):
    """Nodes that send an event, as it is, to every target."""
    return {"fork": fork(*targets)} | {name: end(name) for name in targets}


def hook(receiver, path, **fields):
    return {"type": "http", "url": receiver.url + path, **fields}


def workflow_of(cluster, pipeline, message_id, suffix=""):
    name = workflow_id(Address.of(pipeline.ids), message_id)
    return cluster.handlers.get_workflow_handle(name + suffix)


class Pipeline:
    """A pipeline with a name of its own. It starts at its first node."""

    def __init__(self, http, organisation="acme", project="shop", pipeline=None):
        self.http = http
        self.ids = {
            "organisationId": organisation,
            "projectId": project,
            "pipelineId": pipeline or unique("logs"),
        }
        self.name = "/".join(self.ids.values())

    def definition(self, targets, nodes=None):
        nodes = nodes or to_each(targets)
        return self.ids | {"startNodeId": next(iter(nodes)), "nodes": nodes, "targets": targets}

    async def put(self, targets, nodes=None):
        reply = await self.http.call("pipeline/put", self.definition(targets, nodes))
        assert reply.status == 200, reply
        return reply.json["version"]

    def event(self, data, message_id=None):
        return {"metadata": self.ids | {"messageId": message_id}, "log_data": data}

    def events(self, count):
        return [self.event({"n": n}, f"m{n}") for n in range(count)]

    async def start(self, data, message_id=None, **options):
        reply = await self.http.start("pipeline/ingest", self.event(data, message_id), **options)
        assert reply.status == 201, reply
        return reply.token

    async def ingest(self, data, message_id=None):
        return await self.http.result(await self.start(data, message_id))

    async def batches(self):
        """Each one's state and workflow ID, newest first, from a gateway in this process."""
        sql = "SELECT address, state, workflow FROM pipeline_batches ORDER BY since DESC"
        rows = await self.http.parts.ledger.database.fetch(sql)
        return [row[1:] for row in map(tuple, rows) if self.ids["pipelineId"] in row[0]]

    async def has_no_open_batch(self):
        return all(state == "closed" for state, _ in await self.batches())

    async def last_workflow(self, cluster):
        return cluster.handlers.get_workflow_handle((await self.batches())[0][1])

    async def queues(self):
        queues = (await self.http.call("dlq/list", {})).json["queues"]
        return [queue["key"] for queue in queues if queue["key"]["source"] == self.name]

    async def letters(self):
        found = []
        for key in await self.queues():
            page = (await self.http.call("dlq/read", {"key": key, "pageSize": 1000})).json
            found += [
                key | message | {"payload": json.loads(message["payload"])}
                for message in page["messages"]
            ]
        return found

    async def has_letters(self, count):
        async def enough():
            return len(letters := await self.letters()) >= count and letters

        return await eventually(enough)

    async def merge(self):
        replies = [await self.http.call("dlq/merge", {"key": key}) for key in await self.queues()]
        return [reply.json for reply in replies]

    async def records(self, message_id, count=1):
        """Failure records by key, from a gateway in this process."""

        async def enough():
            keys = await self.http.objects.keys(f"{self.name}/{message_id}")
            return len(keys) >= count and keys

        return {
            key: json.loads(await self.http.objects.get(key)) for key in await eventually(enough)
        }
