"""The private names of the Temporal SDK that `temporal/sdk.py` relies on.

Nothing here imports that module, so that a changed name fails with a message and not at import.
"""

import ast
import inspect
import pkgutil
from importlib.resources import files
from pathlib import Path

import pytest

PACKAGE = Path(str(files("nexusgw")))
SDK = PACKAGE / "temporal/sdk.py"
CONTEXT_FIELDS = "client info nexus_context _runtime_metric_meter _worker_shutdown_event"

# Each name under `temporalio`, and the arguments that it is called with.
PINNED = {
    "common:_CompositeEvent": "thread_event async_event",
    "common:_CompositeEvent.set": "self",
    "converter._payload_converter:_get_transfer_type_converter": "value_type",
    "nexus._link_conversion:nexus_link_to_temporal_link": "nexus_link",
    "nexus._operation_context:_in_nexus_backing_start_context": "",
    "nexus._operation_context:_TemporalCancelOperationContext": CONTEXT_FIELDS,
    "nexus._operation_context:_TemporalCancelOperationContext.set": "self",
    "nexus._operation_context:_TemporalStartOperationContext": CONTEXT_FIELDS,
    "nexus._operation_context:_TemporalStartOperationContext.set": "self",
    "nexus._operation_handlers:WorkflowRunOperationHandler": "start",
    "nexus:Info": "endpoint namespace task_queue service operation request_id",
    "worker._nexus:_NexusMiddlewareForInterceptors": "interceptors",
    "worker._nexus:_NexusPayloadSerializer": "data_converter payload decoded",
    "workflow:_Definition.from_class": "cls",
}


def changed(name, how):
    return (
        f"temporalio.{name} has changed ({how}). Adapt nexusgw/temporal/sdk.py "
        "before widening the SDK's bound in pyproject.toml."
    )


@pytest.mark.parametrize("name", PINNED)
def test_a_private_name_still_takes_the_arguments_that_it_is_given(name):
    try:
        found = pkgutil.resolve_name(f"temporalio.{name}")
        inspect.signature(found).bind(**dict.fromkeys(PINNED[name].split()))
    except (ImportError, AttributeError, TypeError) as error:
        pytest.fail(changed(name, error), pytrace=False)


def test_a_workflow_handle_still_keeps_the_response_to_its_start():
    from temporalio.client import WorkflowHandle

    handle = WorkflowHandle(None, "id", start_workflow_response="response")
    kept = getattr(handle, "_start_workflow_response", None)
    assert kept == "response", changed("client:WorkflowHandle._start_workflow_response", "gone")


def private_imports(file):
    return {
        f"{node.module.removeprefix('temporalio.')}:{alias.name}"
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("temporalio")
        for alias in node.names
        if "._" in f"{node.module}.{alias.name}"
    }


def test_one_module_imports_private_names_and_each_is_pinned():
    assert [file for file in PACKAGE.rglob("*.py") if private_imports(file)] == [SDK]
    assert private_imports(SDK) <= PINNED.keys()
