import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.engine import answers
from diffproof.engine.toolbox import SIGNATURES
from support.model_answers import finding, report, reviewed
from support.model_server import Answer, in_turn

CLEAN = json.dumps(report())
BAD = ["", "Looks good!", "{}", "[]", "null", '{"findings": null}', '{"findings": [{}]}']
BAD += [json.dumps(report(finding()))[:-30], f"```json\n{CLEAN[:-1]}", f"{CLEAN} but wait"]
SHAPES = [answers.VotingReport, answers.ScoringReport, answers.Rulings, answers.Judgement]
SHAPES += [answers.Attempt, answers.Groups, *(shape for shape, _ in SIGNATURES.values())]


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "Here:\r\n```\r\n{}\r\n```\r\n"])
def test_a_code_fence_is_tolerated(form):
    text = json.dumps(report(finding(message="Use ```x``` here.")), indent=1)
    assert len(answers.read(form.format(text), answers.Report).findings) == 1


@pytest.mark.parametrize("text", BAD)
def test_nothing_else_passes_for_no_findings(text):
    with pytest.raises(ValueError, match="not the JSON object"):
        answers.read(text, answers.Report)


@given(st.integers(0, 300))
def test_no_prefix_of_an_answer_is_an_answer(length):
    with pytest.raises(ValueError):
        answers.read(json.dumps(report(finding()))[:length], answers.Report)


@pytest.mark.parametrize("shape", SHAPES)
def test_schemas_suit_strict_modes(shape):
    def check(node):
        assert set(node) <= {
            *("type", "enum", "anyOf", "items", "properties", "required", "additionalProperties")
        }
        if node.get("type") == "object":
            assert node["additionalProperties"] is False
            assert node["required"] == list(node["properties"])
        children = [*node.get("properties", {}).values(), *node.get("anyOf", ())]
        for child in filter(None, [*children, node.get("items")]):
            check(child)

    check(answers.schema_of(shape))


def test_an_answer_that_reads_is_one_that_the_schema_allows():
    jsonschema.validate(report(finding()), answers.schema_of(answers.Report))


@pytest.mark.parametrize("bad", ["Looks good!", "{}", "", Answer(CLEAN, cut_off=True)])
def test_a_bad_answer_gets_one_repair_and_is_then_incomplete(shop, bad):
    result, requests = reviewed(shop, in_turn(bad))
    assert (result.status, len(requests)) == ("incomplete", 2)
    assert result.coverage[0].state == "skipped"
    assert reviewed(shop, in_turn(bad, report(finding())))[0].status == "failed"
