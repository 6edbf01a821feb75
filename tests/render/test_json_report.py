import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import msgspec
import pytest
from hypothesis import given

from diffproof.core.review import Review
from diffproof.render.json_report import render
from support.hostile import hostile
from support.reviews import everything, review, saying

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/review.schema.json").read_text())


def test_the_published_schema_matches_the_types():
    fresh = subprocess.check_output([sys.executable, ROOT / "scripts/review_schema.py"])
    assert json.loads(fresh) == SCHEMA, "python scripts/review_schema.py > docs/review.schema.json"


@pytest.mark.parametrize("sample", [review(), everything()])
def test_a_report_fits_the_schema_and_reads_back(sample):
    jsonschema.validate(json.loads(render(sample)), SCHEMA)
    assert msgspec.json.decode(render(sample), type=Review) == sample


@given(hostile)
def test_untrusted_text_is_harmless_in_a_log_and_arrives_unchanged(words):
    text = render(saying(words))
    assert all(line.isprintable() for line in text.split("\n"))
    assert "##[" not in text
    assert json.loads(text)["findings"][0]["message"] == words
