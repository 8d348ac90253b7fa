"""The three answers, where a plain yes or no would mislead."""

import pytest
from msgspec.structs import replace

from harness.records import closed, delivery, letter, operation
from nexusgw.ledger import outcomes
from nexusgw.ledger.records import Lease, Note
from nexusgw.ledger.tables import history
from nexusgw.ledger.tables.replays import Replayed
from nexusgw.protocol.callbacks import Callback, Reader
from nexusgw.server.console.formats import indented
from nexusgw.server.story.answers import Story
from nexusgw.server.story.timeline import timeline
from nexusgw.server.wording import span

TEMPORAL = Callback("http://127.0.0.1/temporal", {}, Reader(temporal=True))


def story(about, *deliveries, replayed=None, category=None):
    filed = [history.filing(replace(letter("ref", about), category=category))] if category else []
    about = replace(about, callbacks=tuple({d.position: d.callback for d in deliveries}.values()))
    return Story(about, 9000, deliveries, replayed, filed)


def sent(state, *answers, position=0, **fields):
    notes = tuple(Note(2000 + n, text) for n, text in enumerate(answers))
    return replace(delivery(1, position), state=state, answers=notes, tries=len(notes), **fields)


@pytest.mark.parametrize(
    ("about", "headline"),
    [
        (operation(1, attempts=0), "Not yet"),
        (operation(1, lease=Lease("owner", 9001)), "It is running"),
        (operation(1, lease=Lease("owner", 1)), "It was interrupted"),
        (closed(1, unreached=1), "No"),
        (operation(1), "Tried, with no outcome"),
        (closed(1, refused=True), "It was refused"),
        (closed(1, attempts=2), "Yes, in 2 attempts"),
        (outcomes.close_unknown(operation(1), 2000, "it crashed").operation, "Not known"),
    ],
)
def test_whether_it_ran(about, headline):
    assert story(about).ran.headline == headline


def test_a_cancel_after_an_attempt_that_broke_off_is_unknown_too():
    canceled = outcomes.close(operation(1), 2000, outcomes.canceled("Canceled.")).operation

    assert story(canceled, category="unknown_outcome").ran.headline == "Not known"


def test_an_interrupted_attempt_casts_doubt_on_a_success():
    assert story(closed(1, attempts=2, interruptions=1)).ran.tone == "doubt"


def test_a_late_result_outranks_the_failure_that_the_caller_was_told():
    told = story(outcomes.close_unknown(operation(1), 2000, "x").operation, category="late_result")

    assert (told.ran.headline, told.came.headline) == (
        "Yes, once",
        "Failed, but the work succeeded",
    )


@pytest.mark.parametrize(
    ("told", "headline"),
    [
        (story(closed(1)), "If it got the reply"),
        (story(closed(1, accepted_at=1000)), "If it asked"),
        (story(closed(1), replayed=Replayed(1, 2000, 2000)), "It was answered"),
        (story(closed(1), sent("caller_gone", "HTTP 404")), "No, it had gone"),
        (story(closed(1), sent("dead", "HTTP 410"), sent("delivered", "HTTP 200")), "Yes"),
        (story(closed(1), sent("delivered", "HTTP 200"), sent("dead", "HTTP 409")), "Yes"),
        (story(closed(1), sent("delivered", "-"), sent("dead", position=1)), "1 of 2 callers did"),
        (
            story(closed(1), sent("delivered", callback=TEMPORAL), category="undeliverable_result"),
            "It heard a failure",
        ),
    ],
)
def test_whether_the_caller_heard(told, headline):
    assert told.heard.headline == headline


def test_a_long_run_of_one_answer_is_folded():
    told = timeline(story(closed(1), sent("delivered", *["HTTP 503"] * 150, "HTTP 200")))

    assert [event.text.removeprefix("Callback ") for event in told[2:]] == [
        "try 1: HTTP 503",
        "tries 2 to 149: HTTP 503",
        "try 150: HTTP 503",
        "try 151: HTTP 200",
    ]


def test_a_span_is_never_rounded_up():
    lengths = [-1, 999, 1000, 59_999, 90_000, 86_400_000 * 30]

    assert [*map(span, lengths)] == ["0 ms", "999 ms", "1 s", "59 s", "1.5 min", "30 d"]


def test_json_is_laid_out_exactly_and_what_is_not_json_is_left_alone():
    assert indented('{"a":1.10000000000000000001}') == '{\n  "a": 1.10000000000000000001\n}'
    assert indented(r'"\u00e9\ud83d\ude00"') == '"é😀"'
    assert indented(r'"\\u00e9 \u202e\ud83d\u0022"') == r'"\\u00e9 \u202e\ud83d\""'
    assert indented("[NaN]") == "[NaN]"
    assert indented("7" * 200_005).endswith("and 5 more characters, which the API gives.")


@pytest.mark.parametrize(
    ("about", "headline"),
    [
        (closed(1), "No"),
        (closed(1, attempts=2, unreached=1), "Only if it asked again"),
        (closed(1, attempts=2), "If it got the reply"),
    ],
)
def test_an_attempt_that_only_closes_does_not_show_that_a_caller_came_back(about, headline):
    left = history.HistoryRow(1, "unheard/1", 1500, "unheard", "1", "", "It got a 408.")

    assert Story(about, 9000, history=[left]).heard.headline == headline
