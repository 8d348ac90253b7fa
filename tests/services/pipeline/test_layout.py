"""Any graph with no cycle is drawn downwards, inside its frame, with nothing on top of a box."""

import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from nexusgw_services.pipeline.layout import HEIGHT, WIDTH, lay_out

pairs = st.lists(st.sets(st.integers(0, 11), min_size=2, max_size=2).map(sorted), max_size=25)


@given(pairs)
def test_boxes_keep_apart_and_edges_pass_between_them(pairs):
    edges = [tuple(pair) for pair in pairs]

    drawing = lay_out(range(12), edges)

    corners = drawing.boxes.values()
    assert len(corners) == 12
    assert all(
        0 < x < drawing.width - WIDTH and 0 < y < drawing.height - HEIGHT for x, y in corners
    )
    assert all(a[1] != b[1] or abs(a[0] - b[0]) > WIDTH for a, b in combinations(corners, 2))
    assert set(drawing.edges) == set(edges)
    for (source, target), path in drawing.edges.items():
        assert drawing.boxes[source][1] < drawing.boxes[target][1]
        for lane_x, bottom in re.findall(r"L(\d+) (\d+)", path):
            crossed = (x for x, y in corners if y + HEIGHT == int(bottom))
            assert not any(x <= int(lane_x) <= x + WIDTH for x in crossed)
