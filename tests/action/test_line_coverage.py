import pytest

from support.github.fixtures import broken
from support.github.workflow import pull_event, run_action

LCOV = "TN:\nSF:/home/runner/work/shop/shop/tax.py\nDA:1,1\nDA:2,3\nDA:3,0\nDA:4,0\nend_of_record\n"
COBERTURA = """<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources><source>/srv/shop</source></sources><packages><package><classes>
<class filename="tax.py"><lines><line number="1" hits="1"/><line number="2" hits="1"/>
<line number="3" hits="0"/><line number="4" hits="0"/></lines></class>
</classes></package></packages></coverage>
"""
TAX = {"shop/tax.py": "A = 1\nB = 2\nC = 3\nD = 4\n"}


def run(pull, report, minimum):
    inputs = {"coverage_report": "report", "min_coverage": minimum}
    return run_action(pull_event(pull), files={"report": report} if report else {}, **inputs)


@pytest.mark.parametrize(
    "report",
    [LCOV, COBERTURA, "\ufeff" + LCOV.replace("/", "\\").replace("\n", "\r\n"), LCOV + LCOV],
    ids=["lcov", "cobertura", "windows", "merged"],
)
def test_too_few_covered_lines_fail(shop, report):
    pull = shop.open_pull(TAX)
    done = run(pull, report, "51%")
    assert done.exit == 1 and "ran 2 of 4 changed lines" in done.summary
    assert [thread.place["line"] for thread in pull.threads] == [3]


def test_enough_covered_lines_pass(shop):
    assert run(shop.open_pull(TAX), LCOV, "50").exit == 0


def test_the_gate_in_its_own_job_repeats_no_review(shop):
    pull = shop.open_pull(TAX | {"shop/new.py": broken("alpha")})
    inputs = {"name": "coverage", "coverage_only": "true", "coverage_report": "report"}
    done = run_action(pull_event(pull), files={"report": LCOV}, **inputs)
    assert (done.exit, done.outputs["findings-count"]) == (1, "1")
    run_action(pull_event(pull))
    for said in (pull.comments, pull.threads):
        assert ["alpha" in each.body for each in said] == [False, True]


def test_the_reports_lines_are_the_merge_commits(shop):
    shop.push({"shop/tax.py": "A = 1\n\n\n\n\nB = 2\n"})
    pull = shop.open_pull({"shop/tax.py": "A = 1\n\n\n\n\nB = 3\n"})
    shop.push({"shop/tax.py": "Z = 0\nA = 1\n\n\n\n\nB = 2\n"})
    assert "ran 1 of 1 changed" in run(pull, "SF:shop/tax.py\nDA:6,0\nDA:7,1\n", "100").summary


@pytest.mark.parametrize("report", ["", "<coverage", "{}", "SF:other.py\nDA:1,1\n"])
def test_a_missing_or_unusable_report_is_incomplete(shop, report):
    assert run(shop.open_pull(TAX), report, "50").outputs["status"] == "incomplete"
