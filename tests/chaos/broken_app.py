"""The same app on a gateway with checks that are broken on purpose, to test the checker."""

import os

from tests.chaos.app import app
from tests.chaos.breaks import CHECKS
from tests.chaos.journal import BREAK_VARIABLE

__all__ = ["app"]

for name in os.environ[BREAK_VARIABLE].split():
    CHECKS[name]()
