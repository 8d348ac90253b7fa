"""Calling the `runs` service, and reading what it left in Temporal."""

from harness import runs_app as app
from harness.names import unique
from harness.waiting import eventually

AT_ONCE = {"initialDelay": "0s"}


class Runs:
    def __init__(self, http):
        self.http = http

    async def execute(self, handler, payload=None, **fields):
        """The reply to the start."""
        request = {"handler": handler, "payload": payload, **fields}
        return await self.http.start("runs/execute", request)

    async def start(self, handler, payload=None, *, runId=None, **fields):
        run_id = runId or unique("run")
        reply = await self.execute(handler, payload, runId=run_id, **fields)
        assert reply.status == 201, reply
        return Started(self, run_id, reply.token)

    async def script(self, function, handler="scripted", **fields):
        """Run a function of the test's own, on a gateway in this process."""
        app.scripts[run_id := unique("run")] = function
        return await self.start(handler, runId=run_id, **fields)

    async def call(self, operation, **fields):
        reply = await self.http.call(f"runs/{operation}", fields)
        assert reply.status == 200, reply
        return reply.json


class Started:
    def __init__(self, runs, id, token):
        self.runs, self.id, self.token = runs, id, token
        self.did, self.gate = app.did[id], app.gates[id]

    async def get(self, **expected):
        """The run, as soon as it has these fields."""

        async def matching():
            run = await self.runs.call("get", runId=self.id)
            return run if all(run[name] == value for name, value in expected.items()) else None

        return await eventually(matching, 120)

    async def history(self, kind=None):
        page = await self.runs.call("history", runId=self.id, pageSize=1000)
        return [entry for entry in page["entries"] if kind in (None, entry["kind"])]

    async def reached_wait(self, occurrence):
        async def reached():
            return [wait for wait in await self.history("wait") if wait["occurrence"] == occurrence]

        await eventually(reached)

    async def event(self, name, body=None, id=None):
        fields = {"name": name, "body": body, "eventId": id or unique("event")}
        return await self.runs.http.call("runs/raise_event", {"runId": self.id, **fields})

    async def cancel(self):
        assert (await self.runs.http.cancel("runs/execute", self.token)).status == 202

    async def outcome(self):
        return await self.runs.http.result(self.token)

    async def result(self):
        reply = await self.outcome()
        assert reply.status == 200, reply
        return reply.json

    async def ending(self):
        return (await self.outcome()).headers["Nexus-Operation-State"]

    async def coordinator(self, cluster):
        return cluster.handlers.get_workflow_handle((await self.get())["workflowId"])

    async def chain(self, cluster):
        """The history of each of its coordinator's runs, oldest first, once the last has ended."""
        handle, histories = await self.coordinator(cluster), []
        await handle.result()
        run_id = None
        while run_id != "":
            run = cluster.handlers.get_workflow_handle(handle.id, run_id=run_id)
            histories.insert(0, await run.fetch_history())
            started = histories[0].events[0].workflow_execution_started_event_attributes
            run_id = started.continued_execution_run_id
        return histories


def serialized(history):
    return b"".join(event.SerializeToString() for event in history.events)


def activities(*histories):
    scheduled = (e.activity_task_scheduled_event_attributes for h in histories for e in h.events)
    return [attributes.activity_type.name for attributes in scheduled if attributes.activity_id]


def assert_bounded(histories):
    assert max(len(history.events) for history in histories) < 512
    assert max(len(serialized(history)) for history in histories) < app.MIB
