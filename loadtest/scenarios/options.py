"""The scenarios' options. The defaults fit the example that `nexusgw dev` serves."""

from argparse import ArgumentTypeError

from configargparse import ArgumentParser

from loadtest.scenarios.answers import filled


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--key", default="", env_var="NEXUSGW_KEY", is_secret=True, help="An API key.")
    add("--endpoint", default="main", help="Its name in the gateway.")
    add("--patience", type=int, default=60, help="Seconds to wait for an outcome.")

    add("--operation", default="greeter/greet", help="A synchronous SERVICE/OPERATION.")
    add("--body", type=_json, default='{"name": "{id}"}', help="{id} is the request ID.")
    add("--expect", type=_json, default='{"message": "Hello, {id}!"}', help="Fields of the answer.")
    add("--copies", type=int, default=10, help="Of each call in a storm of duplicates.")

    add("--async-operation", default="greeter/greet_later", help="One that is answered 201.")
    add("--async-body", type=_json, default='{"name": "{id}"}')
    add("--async-expect", type=_json, default='{"message": "Hello at last, {id}!"}')
    add("--callback-host", default="127.0.0.1", help="This machine, as the gateway reaches it.")
    add("--callback-port", type=int, default=0, help="Default: any free port.")

    add("--temporal", default="", help="HOST:PORT of the cluster that runs caller workflows.")
    add("--namespace", default="default", help="Of the caller workflows.")
    add("--temporal-endpoint", default="main", help="The gateway's name in Temporal's registry.")

    add("--pipeline", type=_pipeline, default="demo/shop/logs", help="ORGANISATION/PROJECT/NAME")
    add("--event", type=_json, default='{"level": "error", "user": {"email": "{id}@example.com"}}')


# Options stay text, because locust sends them to its web page and its workers.
def _json(text: str) -> str:
    try:
        filled(text, "id")
    except ValueError as error:
        raise ArgumentTypeError(f"not JSON: {error}") from None
    return text


def _pipeline(text: str) -> str:
    if text.count("/") != 2:
        raise ArgumentTypeError("expected ORGANISATION/PROJECT/NAME")
    return text
