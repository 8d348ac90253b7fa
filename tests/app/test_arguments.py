"""A wrong argument to `App` is an error where it is written."""

import pytest

from harness.gated import Shop
from nexusgw import App


async def undecorated(client):
    yield


@pytest.mark.parametrize(
    ("argument", "value", "expected"),
    [
        ("handlers", Shop(), "a list"),
        ("handlers", [Shop], "instances of .* not the class Shop"),
        ("handlers", [object()], "@service_handler"),
        ("workflows", "Capture", "a list"),
        ("workflows", [Shop()], "classes"),
        ("activities", ["charge"], "functions"),
        ("middleware", [print], "OperationHandlerMiddleware"),
        ("runs", [print], "a dict"),
        ("worker_options", None, "a dict"),
        ("task_queue", 7, "a string"),
        ("data_converter", "json", "DataConverter"),
        ("lifespan", undecorated, "@contextlib.asynccontextmanager"),
        ("lifespan", "start", "a function"),
    ],
)
def test_the_error_names_the_argument_and_what_is_expected(argument, value, expected):
    with pytest.raises(TypeError, match=rf"App\({argument}=\.\.\.\) takes .*{expected}"):
        App(**{argument: value})
