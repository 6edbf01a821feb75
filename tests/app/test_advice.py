import pytest

from diffproof.app.advice import without_flags


@pytest.mark.parametrize(
    ("remedy", "reworded"),
    [
        ("Raise it with --budget 0.12 or more.", "Raise it with `budget_usd = 0.12` or more."),
        ("Use --model ollama:a.b, which fits.", "Use `model = ollama:a.b`, which fits."),
        ("To leave it out, use --disable-tool ty.", "To leave it out, use `disabled_tools = ty`."),
        ("Export URL, or pass --base-url URL.", "Export URL, or pass `base_url`."),
        ("Two were misquoted; --verbose shows them.", "Two were misquoted."),
        ("Leave out --post, or run it again.", "Run it again."),
        ("Add --yes to go ahead.", ""),
        ("Run `git fetch --deepen=1`.", "Run `git fetch --deepen=1`."),
        ("Did you mean 'a--b'?", "Did you mean 'a--b'?"),
        ("", ""),
    ],
)
def test_a_flag_becomes_its_setting_or_goes(remedy, reworded):
    assert without_flags(remedy) == reworded


def test_commands_stay_only_for_those_who_can_run_them():
    remedy = "Renew GITHUB_TOKEN, or run `diffproof login --with-token`."
    assert without_flags(remedy) == remedy
    assert without_flags(remedy, commands=False) == "Renew GITHUB_TOKEN."
