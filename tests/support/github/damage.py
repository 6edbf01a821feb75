"""JSON as a broken proxy, or a person who writes an event by hand, might give it."""

import copy

from hypothesis import strategies as st

WRONG = [None, True, -1, 1.5, float("inf"), "", "x", "\ud800", [], [None], [{}], {}, {"a": 1}]


@st.composite
def damaged(draw, document):
    """`document` with one field gone, or of another type."""
    document = copy.deepcopy(document)
    holder, key = draw(st.sampled_from([*_fields(document)]))
    if draw(st.booleans()):
        holder[key] = draw(st.sampled_from(WRONG))
    else:
        del holder[key]
    return document


def _fields(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from _fields(node[key])
