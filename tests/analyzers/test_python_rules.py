import tomllib
from pathlib import Path

from diffproof.analyzers.python import check
from diffproof.analyzers.python.rules import RULES

CASES = tomllib.loads((Path(__file__).parent / "fixtures/python_rules.toml").read_text())


def test_every_rule_has_a_fixture():
    assert CASES.keys() == RULES.keys()


def test_hits_are_reported_and_near_misses_are_not(repo):
    packages = {rule: rule.replace("/", "_").replace("-", "_") for rule in CASES}
    base, head = {}, {}
    for rule, case in CASES.items():
        package = packages[rule]
        base[f"{package}/__init__.py"] = ""
        users = {f"{package}/{name}.py": case[name] for name in ("hit", "miss")}
        if "was" in case:
            base |= users | {f"{package}/lib.py": case["was"]}
            head[f"{package}/lib.py"] = case["now"]
        else:
            head |= users
    repo.commit(base)
    repo.write(head)

    found = {(finding.path, finding.rule) for finding in check.run(repo.job()).findings}

    assert {(f"{package}/hit.py", rule) for rule, package in packages.items()} - found == set()
    assert [place for place in found if not place[0].endswith("/hit.py")] == []
