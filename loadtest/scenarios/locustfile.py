"""The scenarios. Run from the repository's root: locust -f loadtest/scenarios/locustfile.py"""

import logging
import subprocess
import sys
import time
import uuid
from typing import Any
from urllib.parse import quote

import gevent
from locust import FastHttpUser, events, task
from locust.contrib.fasthttp import FastHttpSession, FastResponse
from locust.env import Environment
from locust.event import EventHook
from locust.runners import MasterRunner, WorkerRunner

from loadtest.scenarios.answers import WrongAnswer, check, filled, require
from loadtest.scenarios.options import add_options
from loadtest.scenarios.receiver import Receiver


class Scenario(FastHttpUser):
    """Locust's statistics get one entry for each play, which lasts until its outcome is checked."""

    abstract = True

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self.options = environment.parsed_options
        self.client = FastHttpSession(
            self.host.rstrip("/"),
            request_event=EventHook(),  # Nobody listens: a request alone is not an entry.
            user=self,
            insecure=False,
            max_retries=0,
            concurrency=self.options.copies,
            network_timeout=self.options.patience + 5,
        )

    @classmethod
    def prepare(cls, options: Any) -> None:
        """Once in each process that runs users."""

    def play(self, id: str) -> None:
        raise NotImplementedError

    @task
    def timed(self) -> None:
        id, failure, began = uuid.uuid4().hex, None, time.perf_counter()
        try:
            self.play(id)
        except WrongAnswer as wrong:
            failure = WrongAnswer(str(wrong).replace(id, "{id}"))
        self.environment.events.request.fire(
            request_type="Nexus",
            name=type(self).__name__,
            response_time=(time.perf_counter() - began) * 1000,
            response_length=0,
            exception=failure,
        )

    def start_operation(
        self, operation: str, id: str, body: Any, query: str = "", status: int = 200, **headers: str
    ) -> FastResponse:
        headers["Nexus-Request-Id"] = id
        if key := self.options.key.strip():
            headers["Authorization"] = f"Bearer {key}"
        path = quote(f"/nexus/endpoints/{self.options.endpoint}/services/{operation}")
        return self.post(path + query, body, status, headers)

    def post(self, url: str, body: Any, status: int, headers: dict[str, str]) -> FastResponse:
        reply = self.client.post(url, json=body, headers=headers, allow_redirects=False)
        if reply.status_code != status:
            said = reply.text[:300] if reply.status_code else repr(reply.error)
            raise WrongAnswer(f"Expected status {status}, got {reply.status_code}: {said}")
        return reply

    def call(self, id: str) -> FastResponse:
        reply = self.start_operation(self.options.operation, id, filled(self.options.body, id))
        check(reply.content, filled(self.options.expect, id))
        return reply


class Synchronous(Scenario):
    """Calls that each have a new request ID."""

    def play(self, id: str) -> None:
        require(not _is_replay(self.call(id)), "A new request ID was answered with a replay")


class Duplicates(Scenario):
    """Copies of one call at the same moment, timed to the last answer."""

    def play(self, id: str) -> None:
        copies = [gevent.spawn(self._copy, id) for _ in range(self.options.copies)]
        replies = [copy.get() for copy in copies]
        for reply in replies:
            if isinstance(reply, WrongAnswer):
                raise reply
        require(len({reply.content for reply in replies}) == 1, "Copies got different answers")
        firsts = sum(not _is_replay(reply) for reply in replies)
        require(firsts == 1, f"{firsts} copies were answered as the first")

    def _copy(self, id: str) -> FastResponse | WrongAnswer:
        try:
            return self.call(id)
        except WrongAnswer as wrong:  # gevent would print it.
            return wrong


class Callbacks(Scenario):
    """Asynchronous operations, timed from the start to the callback."""

    @classmethod
    def prepare(cls, options: Any) -> None:
        cls.receiver = Receiver(options.callback_host, options.callback_port)

    def play(self, id: str) -> None:
        options = self.options
        with self.receiver.expecting(id) as (url, arrival):
            body, query = filled(options.async_body, id), f"?callback={quote(url, safe='')}"
            started = self.start_operation(options.async_operation, id, body, query, status=201)
            callback = arrival.wait(options.patience)
        require(callback is not None, f"No callback within {options.patience} s")
        require(callback.token == started.json()["token"], "The callback has another token")
        require(callback.state == "succeeded", f"{callback.state}: {callback.body[:300]!r}")
        check(callback.body, filled(options.async_expect, id))


class Workflows(Scenario):
    """Caller workflows that each make the synchronous call, timed to the workflow's result."""

    @classmethod
    def prepare(cls, options: Any) -> None:
        if not options.temporal:
            sys.exit("Workflows needs --temporal HOST:PORT. Give it, or name the other scenarios.")
        where = options.temporal, options.namespace, options.temporal_endpoint
        command = [sys.executable, "-m", "loadtest.scenarios.bridge", *where]
        pipe = subprocess.PIPE
        cls.bridge = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        cls.url = cls.bridge.stdout.readline().strip()
        if not cls.url:
            sys.exit(f"Cannot run caller workflows at {options.temporal}.")

    def on_start(self) -> None:
        self.client.base_url = self.url

    def play(self, id: str) -> None:
        options = self.options
        call = {"operation": options.operation, "input": filled(options.body, id)}
        call |= {"id": f"load-{id}", "schedule_to_close": options.patience}
        check(self.post(self.url, call, 200, {}).content, filled(options.expect, id))


class Ingest(Scenario):
    """Pipeline events, each timed until all its deliveries are made."""

    def play(self, id: str) -> None:
        options, names = self.options, ("organisationId", "projectId", "pipelineId", "messageId")
        metadata = dict(zip(names, [*options.pipeline.split("/"), id], strict=True))
        event = {"metadata": metadata, "log_data": filled(options.event, id)}
        reply = self.start_operation(
            "pipeline/ingest", id, event, Prefer=f"wait={options.patience}"
        )
        deliveries = check(reply.content, {"messageId": id, "success": True})["deliveries"]
        statuses = {delivery["status"] for delivery in deliveries}
        require(statuses == {"delivered"}, f"The event's deliveries are {sorted(statuses)}")


def _is_replay(reply: FastResponse) -> bool:
    return reply.headers.get("Idempotent-Replayed") == "true"


events.init_command_line_parser.add_listener(add_options)


@events.init.add_listener
def prepare(environment: Environment, **_: Any) -> None:
    if not isinstance(environment.runner, MasterRunner):
        for scenario in environment.user_classes:
            scenario.prepare(environment.parsed_options)
    gevent.get_hub().loop.update_now()  # Or the time spent on imports counts towards --run-time.


@events.quitting.add_listener
def fail_if_one_was_never_played(environment: Environment, **_: Any) -> None:
    """Locust itself fails a run only for a failure."""
    if not isinstance(environment.runner, WorkerRunner):
        for name in (scenario.__name__ for scenario in environment.user_classes):
            if not environment.stats.get(name, "Nexus").num_requests:
                logging.error("%s never finished a play. Give it more users or more time.", name)
                environment.process_exit_code = 1
