"""Importing `MODULE:APP` from the working directory."""

import importlib
import os
import sys
import traceback

from nexusgw.app.app import App
from nexusgw.base.settings import SetupError
from nexusgw.temporal import sdk

EXAMPLE = "nexusgw_services.example.service:app"


def load_app(reference: str | None) -> App:
    sdk.check()
    if reference is None:
        return App()
    path, _, attribute = reference.partition(":")
    name = path.removeprefix("./").removesuffix(".py").replace("/", ".")  # As a shell completes it.
    if not all(part.isidentifier() or "-" in part for part in name.split(".")):
        raise SetupError(f"{reference!r} is not MODULE:APP, such as payments:app.")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(name)
    except Exception as error:
        raise SetupError(_why_not_imported(name, error)) from None

    apps = [key for key, value in vars(module).items() if isinstance(value, App)]
    app = getattr(module, attribute or "app", None)
    if not isinstance(app, App):
        hint = f"Try {name}:{apps[0]}." if apps else "Add: app = nexusgw.App(handlers=[...])"
        raise SetupError(f"{name}:{attribute or 'app'} is not a nexusgw.App. {hint}")
    return app


def _why_not_imported(name: str, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
        return f"No module {name!r} in {os.getcwd()}. Give MODULE:APP, such as payments:app."
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename.startswith(os.getcwd())]
    theirs = [frame for frame in theirs if "site-packages" not in frame.filename]
    where = f" at {os.path.relpath(theirs[-1].filename)}:{theirs[-1].lineno}" if theirs else ""
    return f"Importing {name} failed{where}: {type(error).__name__}: {error}".replace("\n", " ")
