"""What the repository's Python files may import. `make lint` checks the layers of the source."""

import ast
import re
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import PurePosixPath

import pytest
from packaging.requirements import Requirement

from harness.gateways import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def imports(folder):
    """Each file with each dotted name that it imports, or gives as an app to serve."""
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            match node:
                case ast.Import(names):
                    yield from ((file, alias.name) for alias in names)
                case ast.ImportFrom(module, names, 0):
                    yield from ((file, f"{module}.{alias.name}") for alias in names)
                case ast.Constant(str(text)) if re.fullmatch(r"\w+(\.\w+)+:app", text):
                    yield file, text.removesuffix(":app")


@pytest.mark.parametrize(
    ("folder", "apart"),
    [("tests", {"loadtest"}), ("loadtest", {"tests"}), ("harness", {"tests", "loadtest"})],
)
def test_tests_and_load_tests_share_only_the_harness(folder, apart):
    assert [found for found in imports(folder) if found[1].split(".")[0] in apart] == []


def declared_modules():
    project = PYPROJECT["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    return {
        ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        for line in project["dependencies"] + extras
        for file in distribution(Requirement(line).name).files
        if file.suffix == ".py"
    }


def test_the_source_imports_only_what_is_declared():
    """An install cannot show this: a package may be there only because another one needs it."""
    known = declared_modules() | sys.stdlib_module_names | {PurePosixPath(p).name for p in PACKAGES}

    def is_known(name):
        return name in known or ("." in name and is_known(name.rpartition(".")[0]))

    assert sorted({name for p in PACKAGES for _, name in imports(p) if not is_known(name)}) == []
