"""Print the JSON Schema of `--output json`.

python scripts/review_schema.py > docs/review.schema.json
"""

import json

import msgspec

from diffproof.core.review import Review


def schema() -> dict[str, object]:
    generated = msgspec.json.schema(Review)
    for record in generated["$defs"].values():
        # A report spells out every field, so a reader needs no defaults.
        record["required"] = list(record["properties"])
        for field in record["properties"].values():
            field.pop("default", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
