from temporalio.api.nexus.v1 import Request, StartOperationRequest

from nexusgw.protocol.tasks import read_start


def timeouts(operation, request):
    header = {"Operation-Timeout": operation, "request-timeout": request}
    start = read_start(
        Request(header=header, start_operation=StartOperationRequest(request_id="1"))
    )
    return start.operation_timeout, start.request_timeout


def test_a_task_that_has_outwaited_a_timeout_has_no_time_left_and_is_not_refused():
    assert timeouts("-1023ms", "7.5s") == (0, 7.5)
    assert timeouts("2000ms", "-88.5µs") == (2, 0)
