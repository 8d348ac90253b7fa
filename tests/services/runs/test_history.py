"""What Temporal's history holds, how long it grows, and that an old one still replays."""

import base64
from pathlib import Path

import pytest
from temporalio.workflow import NondeterminismError

from harness.names import unique
from harness.recordings import replay
from harness.runs import AT_ONCE, activities, assert_bounded, serialized
from harness.runs_app import gates
from harness.waiting import eventually
from nexusgw_services.runs import coordinator, rules
from nexusgw_services.runs.activities import RunActivities
from nexusgw_services.runs.coordinator import RunCoordinator

HISTORIES = Path(__file__).with_name("histories")


async def test_every_marker_can_be_read_and_none_is_in_any_history(runs, gateway, cluster):
    names = (
        "payload event eventId step checkpoint inline object trace progress error result tag key"
    )
    marks = {name: unique(f"marker-{name}") for name in names.split()}

    async def function(run):
        await run.step(marks["step"], lambda: marks["step"])
        await run.save_checkpoint("saved", marks["checkpoint"])
        await run.artifact("inline", marks["inline"])
        await run.artifact("object", marks["object"] * 5000)
        await run.log(marks["trace"])
        await run.progress(0.5, details=marks["progress"])
        await run.wait_for_event(marks["event"])
        if run.attempt == 1:
            raise RuntimeError(marks["error"])
        for _ in range(16):
            await run.sleep(0)
        return marks["result"]

    fields = {"tags": {"tag": marks["tag"]}, "concurrencyKey": marks["key"], "retry": AT_ONCE}
    run = await runs.script(function, payload=marks["payload"], **fields)
    await run.get(state="waiting")
    await run.event(marks["event"], marks["event"], marks["eventId"])
    assert await run.result() == marks["result"]

    inline, large = [
        await runs.call("artifact", runId=run.id, name=n) for n in ("inline", "object")
    ]
    shown = str([await run.get(), await run.history(), inline, base64.b64decode(large["base64"])])
    assert [name for name, mark in marks.items() if mark not in shown] == []

    chain = await run.chain(cluster)
    recorded = b"".join(map(serialized, chain))
    assert (len(chain), b"operation_id" in recorded) == (2, True)  # Payloads are in plain sight.
    assert [
        mark for mark in (*marks.values(), run.id, run.token) if mark.encode() in recorded
    ] == []


async def test_a_fault_in_an_activity_leaves_no_text_in_the_history(runs, cluster, monkeypatch):
    def faulty(*_):
        monkeypatch.undo()
        raise KeyError("a customer's name")

    monkeypatch.setattr(rules, "resolve", faulty)
    run = await runs.start("nap", 1)
    await run.outcome()  # At the 201, the outbox may not yet have started its coordinator.
    [history] = await run.chain(cluster)
    assert b"Internal error (error ID" in serialized(history)
    assert b"customer" not in serialized(history)


@pytest.mark.slow
async def test_37_waits_for_events_roll_over_within_bounds(runs, cluster):
    """Each has a timer and a signal, which makes the longest history that a transition can."""
    run = await runs.start("collect", 37)
    for number in range(1, 38):
        await run.reached_wait(number)
        await run.event("item", number)
    assert await run.result() == list(range(1, 38))
    chain = await run.chain(cluster)
    assert (len(activities(*chain)), len(chain)) == (75, 3)
    assert_bounded(chain)


async def test_it_rolls_over_early_when_the_server_advises_it(runs, cluster):
    """Temporal does so once a history has 4 MiB."""
    run = await runs.start("collect", 1)
    await run.reached_wait(1)
    handle = await run.coordinator(cluster)
    for _ in range(3):
        await handle.signal("padding", bytes(1_500_000))
    await run.event("item", 1)
    assert await run.result() == [1]
    assert [len(activities(history)) for history in await run.chain(cluster)] in ([1, 2], [2, 1])


async def test_an_attempt_heartbeats_and_has_its_handlers_time(runs, cluster, monkeypatch):
    async def has_beaten():
        pending = (await handle.describe()).raw_description.pending_activities
        return any(activity.HasField("last_heartbeat_time") for activity in pending)

    monkeypatch.setattr("nexusgw_services.runs.activities.HEARTBEAT_SECONDS", 0.05)
    run = await runs.script(lambda run: gates[run.id].wait())
    await run.get(state="running")
    handle = await run.coordinator(cluster)
    await eventually(has_beaten)
    run.gate.set()
    [history] = await run.chain(cluster)
    asked = history.events[4].activity_task_scheduled_event_attributes
    assert (asked.heartbeat_timeout.seconds, asked.start_to_close_timeout.seconds) == (30, 630)


async def test_an_event_at_the_moment_of_rollover_is_carried_over(runs, cluster, monkeypatch):
    """The 32nd activity finds no event. One comes, twice, before the coordinator is told so."""

    async def function(run):
        for _ in range(15):
            await run.sleep(0)
        return await run.wait_for_event("go")

    async def resolve_and_linger(self, operation_id):
        verdict = await resolve(self, operation_id)
        if verdict.next == "wait":
            run.did["lingering"] += 1
            await run.gate.wait()
        return verdict

    async def signals(count):
        events = (await handle.fetch_history()).events
        return (
            sum(e.HasField("workflow_execution_signaled_event_attributes") for e in events) == count
        )

    resolve = RunActivities._resolve
    monkeypatch.setattr(RunActivities, "_resolve", resolve_and_linger)
    run = await runs.script(function)
    await run.reached_wait(1)
    handle = await run.coordinator(cluster)
    await handle.signal("event", "needless")
    await eventually(lambda: run.did["lingering"])
    await run.event("go", "in time")
    await eventually(lambda: signals(2))
    await handle.signal("event", "needless")
    run.gate.set()

    assert await run.result() == "in time"
    first, second = await run.chain(cluster)
    assert len(activities(first)) == 32
    started = second.events[0].workflow_execution_started_event_attributes
    [carried] = await cluster.handlers.data_converter.decode(started.input.payloads)
    assert (carried["transitions"], carried["verdict"]["attempt"]) == (32, 1)
    assert (len(carried["events"]), carried["has_new_event"]) == (2, True)


@pytest.mark.parametrize("file", sorted(HISTORIES.iterdir()), ids=lambda file: file.stem)
async def test_a_recorded_history_replays(file):
    await replay(file, RunCoordinator)


async def test_an_incompatible_change_fails_the_replay(monkeypatch):
    monkeypatch.setattr(coordinator, "_TRANSITIONS_PER_RUN", 31)
    with pytest.raises(NondeterminismError):
        await replay(HISTORIES / "rollover.json", RunCoordinator)
