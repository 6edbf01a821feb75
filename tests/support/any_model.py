"""A model that answers every stage of every mode, and finds the off-by-one errors planted here."""

import re

from support.model_answers import finding, marks, ruling

PATH = "planted.py"
WRONG = re.compile(r"(?m)^\+ (\d+)  (    return (items_\d+)\[len\(\3\)\])$")


def planted(count=1):
    """Files with faults that only the model finds. It has a suggestion for each."""
    function = "def last_{0}(items_{0}):\n    return items_{0}[len(items_{0})]\n"
    return {PATH: "\n\n".join(map(function.format, range(count)))}


def answer(request):
    if not request.schema:
        return "Add a way to get the last item"
    found = [
        finding(path=PATH, line=int(line), quote=quote, suggestion=f"    return {name}[-1]")
        | {"title": f"Off by one in {name}", "message": f"It overruns {name}.", "trigger": "[1]"}
        for line, quote, name in WRONG.findall(request.text)
    ]
    evidence = [{"path": PATH, "line": 1, "quote": "def last_0(items_0):"}]
    ids = sorted(set(re.findall(r"\bF\d+\b", request.text)))
    fields = marks(1) | {
        "summary": "A change.",
        "findings": found,
        "vote": {"reason": "Read.", "decision": "reject" if found else "approve", "confidence": 1},
        "scores": [{"name": "security", "score": 1}],
        "rulings": [ruling(id=id_, evidence=evidence) for id_ in ids],
        "groups": [{"ids": ids, "title": "Names", "explanation": "They are not defined."}],
        "reason": "A test would only repeat the line.",
        "test": None,
        "sections": [],
    }
    return {name: fields[name] for name in request.schema["properties"]}
