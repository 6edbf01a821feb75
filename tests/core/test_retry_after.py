import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.retry_after import retry_after


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        (" 1.5 ", 1.5),
        ("-3", 0),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("", None),
        ("soon", None),
        ("nan", None),
        ("9" * 400, None),
        ("Sun, 06 Nov 99999999999999999999 08:49:37 GMT", None),
        (f"Sun, {'9' * 400} Nov 1994 08:49:37 GMT", None),
    ],
)
def test_values(value, seconds):
    assert retry_after({"retry-after": value}) == seconds


def test_no_header():
    assert retry_after({}) is None


def test_a_date_is_in_utc_whether_or_not_it_says_so(monkeypatch):
    later = time.time() + 100
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XXX-9")
        time.tzset()
        dates = formatdate(later, usegmt=True), formatdate(later), time.asctime(time.gmtime(later))
        waits = [retry_after({"retry-after": date}) for date in dates]
    time.tzset()
    assert waits == pytest.approx([100] * 3, abs=30)


@given(st.text("0123456789 ,:+-.eNovSunGMT"))
def test_any_text_gives_a_wait_or_none(value):
    wait = retry_after({"retry-after": value})
    assert wait is None or 0 <= wait < float("inf")
