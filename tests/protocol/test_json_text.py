import json

import pytest
from nexusrpc import HandlerError

from nexusgw.protocol.json_text import parse_json


def nested(levels, innermost, beside):
    """`beside` stands next to the outermost level."""
    for level in range(levels - 1):
        innermost = [innermost] if level % 2 else {"next": innermost}
    return json.dumps([*beside, innermost]).encode()


@pytest.mark.parametrize("beside", [[], [{"n": 1}] * 500, [[[]]] * 60, ["[{" * 200], ["]}" * 200]])
@pytest.mark.parametrize("innermost", [1, "[[["])
def test_the_limit_on_depth_is_exact_whatever_else_the_body_holds(innermost, beside):
    deepest = nested(100, innermost, beside)
    assert parse_json(deepest) == json.loads(deepest)
    with pytest.raises(HandlerError, match="more than 100 levels"):
        parse_json(nested(101, innermost, beside))
