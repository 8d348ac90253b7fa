"""Any graph with no cycle is drawn downwards, inside its frame, with nothing on top of a node."""

import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from nexusgw_services.pipeline.layout import HEIGHT, WIDTH, lay_out

pairs = st.lists(st.sets(st.integers(0, 11), min_size=2, max_size=2).map(sorted), max_size=25)


@given(pairs)
def test_nodes_keep_apart_and_edges_pass_between_them(pairs):
    edges = [{"from": str(a), "to": str(b), "label": None} for a, b in pairs]

    drawing = lay_out(map(str, range(12)), edges)

    corners = drawing.nodes.values()
    assert len(corners) == 12
    assert all(
        0 < x < drawing.width - WIDTH and 0 < y < drawing.height - HEIGHT for x, y in corners
    )
    assert all(a[1] != b[1] or abs(a[0] - b[0]) > WIDTH for a, b in combinations(corners, 2))
    assert {(e.source, e.target) for e in drawing.edges} == {(e["from"], e["to"]) for e in edges}
    for edge in drawing.edges:
        assert drawing.nodes[edge.source][1] < drawing.nodes[edge.target][1]
        for lane_x, bottom in re.findall(r"L(\d+) (\d+)", edge.path):
            crossed = (x for x, y in corners if y + HEIGHT == int(bottom))
            assert not any(x <= int(lane_x) <= x + WIDTH for x in crossed)
