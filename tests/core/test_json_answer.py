import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.json_answer import MAX_DEPTH, decode


def test_a_number_may_come_as_text():
    assert decode('{"line": "7"}', dict[str, int]) == {"line": 7}


@pytest.mark.parametrize("data", ["", "{", '{"a": "b"}', b'{"\xff": 1}', '"\\ud800"', '"\ud800"'])
def test_anything_else_is_a_value_error(data):
    with pytest.raises(ValueError):
        decode(data, dict[str, int])


@pytest.mark.parametrize("marks", [("[", "]"), ('{"a":', "}")])
def test_nesting_has_a_limit(marks):
    def nested(depth):
        return marks[0] * depth + "1" + marks[1] * depth

    assert decode(nested(MAX_DEPTH), object) == json.loads(nested(MAX_DEPTH))
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(ValueError, match="nested more than"):
            decode(nested(depth), object)


@given(st.recursive(st.integers() | st.text(), st.lists, max_leaves=20))
def test_it_reads_what_was_written(value):
    assert decode(json.dumps(value), object) == value
