"""YAML, read as the JSON that it stands for."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError


class _DatesAsWritten(SafeConstructor):
    pass


for _tag in ("timestamp", "value"):  # The second is a lone `=`.
    _DatesAsWritten.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


class BadYAML(ValueError):
    """The message goes after the name of the file, as in `, line 3: ...`."""


def parse_yaml(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _DatesAsWritten
    try:
        return yaml.load(text)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "not YAML")
        where = f", line {mark.line + 1}" if mark else ""
        advice = " Replace its no-break spaces with plain ones." if "\xa0" in text else ""
        raise BadYAML(f"{where}: {problem}.{advice}") from None
