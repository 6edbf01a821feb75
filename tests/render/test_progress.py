import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from diffproof.core.events import Event
from diffproof.render import progress
from diffproof.render.progress import ERASE, Bar, Progress


@pytest.fixture
def stream(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "INTERVAL", 0.002)
    return io.StringIO()


def frame_with(stream, words):
    deadline = time.monotonic() + 20
    while words not in (frame := stream.getvalue().split(ERASE)[-1]):
        assert time.monotonic() < deadline, frame
        time.sleep(0.002)
    return frame


def test_it_is_silent_off_a_terminal(stream):
    with Progress(stream, live=False, verbose=False) as shown:
        shown.emit(Event("started", "python"))
    assert stream.getvalue() == ""


def test_quick_work_draws_nothing(stream, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 60)
    with Progress(stream, live=True, verbose=False) as shown:
        shown.emit(Event("started", "python"))
    assert stream.getvalue() == ""


def test_it_shows_only_the_running_steps_within_one_line(stream):
    with Progress(stream, live=True, verbose=False) as shown:
        shown.emit(Event("started", "python"))
        shown.emit(Event("started", "find"))
        frame_with(stream, "python, find")
        shown.emit(Event("finished", "python"))
        shown.emit(Event("note", "find", "reading " * 30))
        frame = frame_with(stream, "find (reading")
    assert "python" not in frame
    assert len(frame) < 80
    assert stream.getvalue().endswith(ERASE)


def test_ctrl_c_clears_the_line(stream):
    with pytest.raises(KeyboardInterrupt), Progress(stream, live=True, verbose=False):
        frame_with(stream, "working")
        raise KeyboardInterrupt
    assert stream.getvalue().endswith(ERASE)


def test_verbose_gives_one_safe_line_an_event_from_any_thread(stream):
    detail = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8" + " \n::error::\x1b[2J"
    with Progress(stream, live=False, verbose=True) as shown, ThreadPoolExecutor(8) as pool:
        pool.map(shown.emit, [Event("note", "find", detail)] * 200)
    lines = [line.partition("] ")[2] for line in stream.getvalue().splitlines()]
    assert lines == [r"find: [REDACTED] ::error::\x1b[2J"] * 200


def test_a_bar_counts_what_is_done(stream):
    with Bar(stream, live=True, label="Cases", total=4) as bar:
        bar.advance("one")
        bar.advance("two")
        frame_with(stream, "Cases [============............] 2/4 two")
    assert stream.getvalue().endswith(ERASE)
