import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.ship.team import owners
from diffproof.ship.team.labels import labels_for
from support.shipping import TAX, run_here


def test_codeowners_is_read_as_github_reads_it():
    text = "\ufeff* @all\r\n\r\ndocs/* @docs # why\r\n/my\\ app/ @a/b c@d.org\r\n"
    text += "*.lock\r\n*.go ann\r\n"
    rules, warnings = owners.read_rules(text, "CODEOWNERS")
    assert owners.owners_of(
        rules, ["docs/a.md", "docs/x/a.md", "my app/x/a", "uv.lock", "a.go"]
    ) == {
        "docs/a.md": ("@docs",),
        "docs/x/a.md": ("@all",),
        "my app/x/a": ("@a/b", "c@d.org"),
        "uv.lock": (),
        "a.go": ("@all",),
    }
    assert len(warnings) == 1 and warnings[0].startswith("CODEOWNERS:6: 'ann'")


@pytest.mark.parametrize("pattern", ["/my\\/", "a\\", "[z-a]", "*a" * 20 + "b", "**/a/" * 20 + "b"])
def test_a_bad_pattern_voids_only_its_line(pattern):
    rules, warnings = owners.read_rules(f"* @all\n{pattern}\n", "CODEOWNERS")
    assert owners.owners_of(rules, ["a" * 200]) == {"a" * 200: ("@all",)}
    assert len(warnings) == 1


@given(st.lists(st.text("ab*?/\\[]!#@ \t\u2028", max_size=12), max_size=6))
def test_no_line_spoils_the_last_one(lines):
    rules, warnings = owners.read_rules("\n".join([*lines, "a.py @ann"]), "CODEOWNERS")
    assert owners.owners_of(rules, ["a.py"]) == {"a.py": ("@ann",)}
    assert len(rules) + len(warnings) <= len(lines) + 1


def test_reviewers_come_from_the_bases_owners_and_from_history(desk, monkeypatch):
    desk.hosted.permissions["ann"] = "write"
    for name, rate in (("ann", 1), ("gone", 2)):
        with monkeypatch.context() as patched:
            patched.setenv("GIT_AUTHOR_NAME", name)
            desk.on_main(
                {"shop/tax.py": f"RATE = {rate}\n", "CODEOWNERS": "shop/ @acme/core @Maintainer\n"}
            )
    pull = desk.propose(TAX | {"CODEOWNERS": "* @friend\n"})
    assert "@acme/core: owns 1 changed file" in desk.run("team", "reviewers").text
    assert not desk.rules.requested
    assert desk.run("team", "reviewers", "--assign").code == 0
    assert desk.rules.requested == ["ann", "core"]
    pull.labels = ["size/XL", "bug"]
    assert desk.run("team", "label").code == 0
    assert pull.labels == ["bug", "size/XS"]


def test_a_lock_file_adds_nothing_to_the_size():
    lines = {"uv.lock": 5000, "docs/a.md": 20, "tests/test_a.py": 40}
    assert labels_for(lines) == ["size/M", "documentation", "tests", "dependencies"]


def test_codeowners_is_drafted_and_never_overwritten(repo, monkeypatch):
    for number in range(6):
        repo.commit({"src/a.py": f"x = {number}\n"})
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "1+ann@users.noreply.github.com")
    repo.commit({"docs/a.md": "a\n"})
    assert run_here(repo.root, "team", "codeowners").code == 0
    file = repo.root / ".github/CODEOWNERS"
    assert file.read_text().splitlines()[1:] == ["* test@example.com", "/docs/ @ann"]
    file.write_text("mine")
    assert "was kept" in run_here(repo.root, "team", "codeowners").text
    assert file.read_text() == "mine"
