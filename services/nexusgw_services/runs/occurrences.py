"""Which entry of a run's history a step or a wait stands for.

A call is known by its name and by how often that name has occurred. Where tasks share a name, the
order in which they get to it can differ on a resume: `as_completed` starts coroutines in any order,
and a task may await something that is no step. So an entry also has a digest of its branch.
"""

import asyncio
import inspect
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from nexusgw_services.runs.bodies import InvalidValue
from nexusgw_services.runs.ordering import come_to_rest
from nexusgw_services.runs.records import Entry, Kind, digest

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_DIGEST_CHARACTERS = 8  # Enough to tell branches apart, and little to guess their arguments by.


class Occurrences:
    def __init__(self, own_task: asyncio.Task[Any], remembered: Iterable[Entry]) -> None:
        self._names: defaultdict[tuple[Kind, str | None], _Name] = defaultdict(_Name)
        self._tasks = WeakKeyDictionary({own_task: ""})
        for entry in remembered:
            if entry.branch and entry.occurrence:
                name = self._names[entry.kind, entry.name]
                name.remembered[entry.branch] = entry.occurrence
                name.owned.add(entry.occurrence)

    async def claim(self, task: asyncio.Task[Any], kind: Kind, name: str) -> tuple[int, str]:
        """The occurrence and the branch of a call that the task is making."""
        if task not in self._tasks:
            self._tasks[task] = _described(task)
        known, described = self._names[kind, name], self._tasks[task]
        known.calls[described] += 1
        branch = digest(described, known.calls[described])[:_DIGEST_CHARACTERS]
        occurrence = known.remembered.pop(branch, None)
        if occurrence is None:
            # Either this call is new, and the owner is on its way, or its arguments have changed.
            if known.first_free() in known.owned:
                await come_to_rest()
            occurrence = known.first_free()
        elif occurrence in known.claimed:
            raise InvalidValue(
                f"Concurrent branches share the name {name!r}, and this resume could not tell "
                "them apart. Give each branch a name of its own."
            )
        known.claimed.add(occurrence)
        return occurrence, branch


class _Name:
    def __init__(self) -> None:
        self.remembered: dict[str, int] = {}
        """The occurrence that each branch had before."""
        self.owned: set[int] = set()
        self.claimed: set[int] = set()
        self.calls: Counter[str] = Counter()
        self._free = 1

    def first_free(self) -> int:
        while self._free in self.claimed:
            self._free += 1
        return self._free


def _described(task: asyncio.Task[Any]) -> str:
    """A digest of the function that a task runs and of its arguments, alike in every process."""
    frame = getattr(task.get_coro(), "cr_frame", None)
    if frame is None:
        return ""
    names, varargs, keywords, values = inspect.getargvalues(frame)
    arguments = [values.get(name) for name in (*names, varargs, keywords) if name]
    return digest(frame.f_code.co_qualname, ascii(_ADDRESS.sub("", _Arguments().repr(arguments))))


class _Arguments(reprlib.Repr):
    """Bounded in size. A task may be a bare step, which only the values in its `work` set apart."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 5
        self.maxlist = self.maxtuple = self.maxdict = 20
        self.maxstring = self.maxlong = self.maxother = 1000

    def repr_function(self, function: FunctionType, level: int) -> str:
        captured = [function.__qualname__, function.__defaults__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                captured.append(cell.cell_contents)
        return self.repr1(captured, level)

    def repr_partial(self, function: partial[Any], level: int) -> str:
        return self.repr1([function.func, function.args, function.keywords], level)
