"""Checks on the arguments of the public classes, so that a mistake is found where it is made."""

from collections.abc import Callable, Collection, Mapping


def wrong(owner: str, argument: str, expected: str, value: object) -> TypeError:
    """Only the value's type is shown, since the value may be a secret."""
    found = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
    return TypeError(f"{owner}({argument}=...) takes {expected}, not {found}.")


def require_list(
    owner: str, argument: str, value: object, items: str, fits: Callable[[object], bool]
) -> None:
    if not isinstance(value, Collection) or isinstance(value, str | Mapping):
        raise wrong(owner, argument, f"a list of {items}", value)
    for item in value:
        if not fits(item):
            raise wrong(owner, argument, f"a list of {items}", item)


def require_converter(owner: str, value: object) -> None:
    if value is not None:
        from temporalio.converter import DataConverter  # Whoever has one has imported this.

        if not isinstance(value, DataConverter):
            raise wrong(owner, "data_converter", "a temporalio.converter.DataConverter", value)
