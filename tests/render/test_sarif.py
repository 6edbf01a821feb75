import json
from pathlib import Path

import jsonschema
import pytest

from diffproof.render.sarif import render
from support.reviews import broken_import, everything, finding, off_by_one, review, saying

SCHEMA = Path(__file__).parents[2] / ".tools/sarif-2.1.0.json"


def run(sample):
    return json.loads(render(sample))["runs"][0]


def uri(location):
    return location["physicalLocation"]["artifactLocation"]["uri"]


@pytest.mark.parametrize(
    "sample", [review(), everything(), saying("a b\x1b[é]\udcff"), review(finding(line=0))]
)
def test_it_fits_the_sarif_schema(sample):
    if not SCHEMA.exists():
        pytest.skip("the SARIF schema is missing: run scripts/ci/sarif-schema.sh")
    jsonschema.validate(json.loads(render(sample)), json.loads(SCHEMA.read_text()))


def test_a_result_has_its_fingerprint_and_its_cause():
    (result,) = run(review(broken_import()))["results"]
    assert result["level"] == "error"
    assert result["partialFingerprints"] == {"primaryLocationLineHash": "3f9a1c2b7d10:1"}
    assert [uri(related) for related in result["relatedLocations"]] == ["shop/prices.py"]


def test_a_generated_test_is_not_a_place_in_the_commit():
    assert run(review(off_by_one()))["results"][0]["relatedLocations"] == []


def test_paths_are_percent_encoded():
    (result,) = run(review(finding(path="c:d/café #1%.py")))["results"]
    assert uri(result["locations"][0]) == "c%3Ad/caf%C3%A9%20%231%25.py"


def test_a_message_makes_no_link_or_placeholder():
    (result,) = run(review(finding(title="[a](1) {0}", message="")))["results"]
    assert result["message"]["text"] == r"\[a\](1) {{0}}"


def test_rules_are_described_within_githubs_limits():
    for rule in run(review(finding(rule="x/" + "y" * 2000), off_by_one()))["tool"]["driver"][
        "rules"
    ]:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
        assert "security-severity" not in rule["properties"]


def test_each_security_finding_of_a_model_keeps_its_own_severity():
    found = [
        finding(rule="model/security", category="security", severity=severity)
        for severity in ("critical", "high", "medium")
    ]
    report = run(review(*found))
    rules = {rule["id"]: rule["properties"] for rule in report["tool"]["driver"]["rules"]}
    grades = [rules[result["ruleId"]]["security-severity"] for result in report["results"]]
    assert grades == ["9.5", "8.0", "5.5"]


def test_a_gap_makes_the_run_unsuccessful():
    assert run(review(finding()))["invocations"][0]["executionSuccessful"]
    (invocation,) = run(everything())["invocations"]
    assert not invocation["executionSuccessful"]
    gap = invocation["toolExecutionNotifications"][0]
    assert gap["level"] == "error"
    assert "the security lens: timed out" in gap["message"]["text"]


def test_beyond_githubs_limit_the_most_serious_are_kept():
    report = run(review(*[finding(severity="low")] * 5001, finding(severity="critical")))
    assert len(report["results"]) == 5000
    assert report["results"][0]["level"] == "error"
    (note,) = report["invocations"][0]["toolExecutionNotifications"]
    assert note["message"]["text"] == "Left out: 2 less serious findings."
