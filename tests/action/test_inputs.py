import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diffproof.action.inputs import read_inputs
from diffproof.core.errors import UsageError

PIECES = ["80", "0", ".", "-", "%", "e9", "nan", "²", " ", ",", "\r\n", "True", "quick", "a:b"]


@pytest.fixture(autouse=True)
def event(tmp_path, monkeypatch):
    (tmp_path / "event.json").write_text("{}")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")


@pytest.mark.parametrize("name", ["min-coverage", "max-comments", "budget-usd", "advisory"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.lists(st.sampled_from(PIECES), max_size=4).map("".join))
def test_an_input_is_in_range_or_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"INPUT_{name.upper()}", text)
    try:
        inputs = read_inputs()
    except UsageError as error:
        problem = error.problem
    else:
        assert 0 <= inputs.min_coverage <= 100 and 0 <= inputs.poster.max_comments <= 50
        return
    assert f"`{name}`" in problem


@pytest.mark.parametrize(
    "gap", [",", ", ", "\n", ",\r\n\r\n  ", " " * 1_000_000 + ","], ids=lambda gap: repr(gap[:6])
)
def test_a_list_may_go_across_or_down(monkeypatch, gap):
    monkeypatch.setenv("INPUT_ENABLED_TOOLS", f"ruff{gap}ty\n")
    assert read_inputs().options.flags == {"enabled_tools": ["ruff", "ty"]}
