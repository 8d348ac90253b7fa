"""The echo as a Restate service. Only granian imports this, in an environment of its own."""

import restate

bench = restate.Service("bench")


@bench.handler()
async def echo(ctx: restate.Context, order: dict) -> dict:
    return order


app = restate.app([bench])
