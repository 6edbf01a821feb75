"""Rules that catch a bug and an idiom alike. Tell the two apart by the line."""

import re

from diffproof.analyzers.python.causes import Causes
from diffproof.analyzers.python.rules import Verdict
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.path_kinds import is_example, is_test
from diffproof.core.patterns import lazy
from diffproof.workspace.tree import Tree

REDEFINED = "ruff/redefined-while-unused"
# A bare name quiets a linter, and a division by zero raises on purpose.
DELIBERATE = lazy(r"\s*(\w+|\(.*|.*/ *0)\s*(#.*)?")
READ = lazy(r".*\.\w+\s*(#.*)?")
REBINDS = lazy(r"\s*(?:(?:async )?def |class |(?=\w+ = ))(\w+)")
SCALAR = r"(?:(?:Unknown|Any) \| )?(?:str|bytes|Literal\[b?\"[^\]]*\])"
WRONG_ARGUMENT = lazy(rf"Expected `(?!None)[A-Z]\w+`, found `{SCALAR}`$")
WRONG_OWNER = lazy(r"Attribute `(\w+)` is not defined on `(bool|int)` in union `Any \| \2`")


def of_lint(found: Diagnostic, head: Tree, causes: Causes) -> Verdict:
    lines = head.lines(found.path)
    line = lines[found.line - 1]
    if found.rule == "ruff/useless-expression":
        if DELIBERATE.fullmatch(line) or is_test(found.path) or is_example(found.path):
            return None
        # In a function, reading a property for its effect is common.
        running = any(node.kind() == "function_definition" for node in causes.around(found))
        return "lead" if running and READ.fullmatch(line) else "sure"
    if found.rule == "ruff/invalid-all-object":  # Ruff takes `*names` for something else.
        statement = causes.around(found)[1:2]
        return None if any(node.find(kind="list_splat") for node in statement) else "sure"
    if found.rule == REDEFINED:
        # Not a second import, a parameter that takes a fixture, or a registration by decorator.
        earlier = "".join(lines[replaced_line(found) - 1 : replaced_line(found)])
        beside = len(earlier) - len(earlier.lstrip()) == len(line) - len(line.lstrip())
        nodes = causes.around(found)
        decorated = any(node.kind() == "decorated_definition" for node in nodes[-3:])
        lost = not decorated or "def test" in line
        bound = REBINDS.match(line)
        return "sure" if beside and lost and bound and f"`{bound[1]}`" in found.message else None
    return "sure"


def replaced_line(found: Diagnostic) -> int:
    number = re.search(r"from line (\d+)", found.message)
    return int(number[1]) if number else found.line


def is_wrong_scalar(found: Diagnostic, head: Tree) -> bool:
    """Whether a plain string or flag stands where an object is needed."""
    if is_test(found.path):
        return False
    if owner := WRONG_OWNER.match(found.message):
        line = head.lines(found.path)[found.line - 1]
        return bool(re.search(rf"(?<![\w.])\w+\.{owner[1]}\b", line))
    return found.rule == "ty/invalid-argument-type" and bool(WRONG_ARGUMENT.search(found.message))
