"""Following a caller workflow's Nexus operation through its history."""

from harness.callers import nexus_events
from harness.waiting import eventually


async def event(caller, name):
    """Its Nexus event of that name, such as `STARTED`, as soon as there is one."""

    async def recorded():
        return (await nexus_events(caller)).get(name)

    return await eventually(recorded)


async def token_of(caller):
    started = await event(caller, "STARTED")
    return started.nexus_operation_started_event_attributes.operation_token


async def cancel_once_started(caller):
    """A workflow that hears of the start and the cancel together would not wait for the end."""
    await event(caller, "STARTED")
    await caller.query("__stack_trace")
    await caller.cancel()
