import re
import subprocess
import sys
from pathlib import Path

import pytest

from diffproof.analyzers.rules import check
from diffproof.analyzers.rules.definitions import load_rules

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "fixtures" / "rules"
MARK = re.compile(r"  <- (\w+)$", re.MULTILINE)
HOLE = "def convert(name):\n    os.system('convert ' + name)\n"


def found(repo):
    findings = check.run(repo.job()).findings
    return sorted((f.path, f.line, f.rule.removeprefix("rules/"), f.severity) for f in findings)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", load_rules())
def test_a_rule_finds_its_hits_and_none_of_its_near_misses(repo, name, ending):
    """In a fixture, `--- PATH` starts a file and `<- SEVERITY` marks a hit."""
    parts = re.split(r"(?m)^--- (.+)\n", (FIXTURES / f"{name}.txt").read_text())
    files = dict(zip(parts[1::2], parts[2::2], strict=True))
    repo.write({path: MARK.sub("", text).replace("\n", ending) for path, text in files.items()})
    expected = sorted(
        (path, number, name, mark[1])
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := MARK.search(line))
    )
    assert expected
    assert found(repo) == expected


@pytest.mark.parametrize("name", load_rules())
def test_the_documented_example_is_a_hit(repo, name):
    example = load_rules()[name].example
    repo.write({"app.js" if name == "html-injection" else "app.py": example})
    assert [rule for _, _, rule, _ in found(repo)] == [name]


def test_moved_code_keeps_its_old_problems(repo):
    repo.commit({"a.py": HOLE + "x = 1\n" * 9})
    repo.write({"a.py": "x = 1\n" * 9, "b.py": "import os\n" + HOLE})
    assert found(repo) == []


def test_an_edit_far_above_the_call_is_found_and_cited(repo):
    code = "def f(name):\n    command = {}\n" + "    step()\n" * 40 + "    os.system(command)\n"
    repo.commit({"a.py": code.format("'ls'")})
    repo.write({"a.py": code.format("'ls ' + name")})
    [finding] = check.run(repo.job()).findings
    assert (finding.line, finding.evidence[0].line) == (43, 2)
    assert finding.evidence[0].detail == "command = 'ls ' + name"


def test_emptying_a_handler_is_found(repo):
    repo.commit({"a.js": "try {\n  save()\n} catch (e) {\n  log(e)\n}\n"})
    repo.write({"a.js": "try {\n  save()\n} catch (e) {\n}\n"})
    assert found(repo) == [("a.js", 3, "swallowed-error", "low")]


def test_an_old_match_that_now_takes_a_request_is_new(repo):
    repo.commit({"a.py": "eval(load())\n"})
    repo.write({"a.py": "eval(request.args['x'])\n"})
    assert found(repo) == [("a.py", 1, "code-injection", "critical")]


def test_long_and_circular_inputs_end(repo):
    chain = "".join(f"v{n + 1} = v{n} + v{n}\n" for n in range(500))
    long = " + ".join(["'a'"] * 2000)
    repo.write({"a.py": f"v0 = v500\n{chain}eval(v500)\neval({long})\neval()\nbreakpoint()\n"})
    assert found(repo) == [("a.py", 505, "debugger", "medium")]


def test_the_projects_own_scripts_are_held_to_less(repo):
    code = HOLE + "try:\n    convert('a')\nexcept Exception:\n    pass\n"
    repo.write({"app/a.py": code, "scripts/a.py": code, "examples/a.py": "os.system('a ' + b)\n"})
    grades = [(path, severity) for path, _, _, severity in found(repo)]
    assert grades == [("app/a.py", "high"), ("app/a.py", "low"), ("scripts/a.py", "medium")]


def test_the_tool_is_listed_only_when_it_had_files(repo):
    repo.write({"notes.md": HOLE, "vendor/a.py": HOLE})
    assert check.run(repo.job()).tools == ()
    repo.write({"a.py": "x = 1\n"})
    assert check.run(repo.job()).tools == ("rules",)


def test_the_page_is_current():
    script = [sys.executable, ROOT / "scripts" / "rules_page.py"]
    assert subprocess.check_output(script, text=True) == (ROOT / "docs" / "rules.md").read_text()
