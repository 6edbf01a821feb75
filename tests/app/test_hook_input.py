import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.app.outgoing.commits import Update, read_push
from diffproof.core.errors import UsageError

NEW, NONE = "a1" * 20, "0" * 40
NAMES = st.text("ab/@\x85\u2028\u2029\xa0é", min_size=1).map("refs/heads/{}".format)


@given(st.lists(st.tuples(NAMES | st.just("HEAD@{1 day ago}"), NAMES), max_size=4))
def test_every_ref_is_read_whatever_its_name(refs):
    lines = "".join(f"{local} {NEW} {remote} {NONE}\n" for local, remote in refs)
    push = read_push("origin", "url", f"{lines}(delete) {NONE} refs/heads/old {NEW}\n")
    assert push.updates == tuple(Update(local, NEW, remote, NONE) for local, remote in refs)


@pytest.mark.parametrize("line", ["main", "a b c d", f"main {NEW} refs/heads/main"])
def test_other_input_is_not_taken_for_an_empty_push(line):
    with pytest.raises(UsageError, match="no list of refs"):
        read_push("origin", "url", line)
