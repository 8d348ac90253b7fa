"""Each module here is a suite, found by its name.

A suite has `BOUNDS`, and `async def contenders(stage)`, which starts what it needs and returns a
contender for each name. See `loadtest.bench.frame`. Its docstring is published as its method. One
with long rounds may cap them with `ROUNDS`, or stay out of the default run with `BY_NAME_ONLY`.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
