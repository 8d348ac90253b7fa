"""Each module here is a suite, found by its name.

A suite has a docstring, `TARGETS`, and `async def contenders(stage)`, which starts what it needs
and returns a contender for each name. See `loadtest.bench.frame`. One with long rounds may cap them
with `ROUNDS`, or stay out of the default run with `BY_NAME_ONLY`.
"""
