import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.workspace.bodies import bodies_in, hollowed, reached_by, stripped

STATEMENTS = [
    "    a = 1",
    "    if a:\n        b(a)",
    "",
    "  ",
    "# def not_code():",
    '    """Args:\n\ndef in_text():\n    pass\n"""',
    "    a = '''\nclass InText: (\n''' + \"'\"",
    '    a = "# \\" ("',
    "    a = [\n1,\n]",
    "    a = 1 + \\\n2",
    "    def inner():\n        pass",
    "    self.field = 1",
    "    (self.left, self.right) = a",
    "    (\n        self.top,\n        b,\n    ) = a",
    "    self.first, a['b'] = a",
    "    for b, self.second in a:\n        pass",
    "    with a as self.held:\n        pass",
    "    for self.turn in a:\n        pass",
]
HEADINGS = [
    "def f(self):",
    "async def g(self, a=(1, (2,))) -> dict[\n    str, int\n]:  # note: this",
    "@one(\n    '''\ndef in_text():\n    pass\n''',\n)\n# Why.\n@two\ndef i(self):",
    "@mark\ndef h(\n    self,\n    a=')',\n):",
]


@st.composite
def modules(draw):
    parts = ["import a"]
    for _ in range(draw(st.integers(1, 4))):
        body = draw(st.lists(st.sampled_from(STATEMENTS), max_size=5))
        function = "\n".join([draw(st.sampled_from(HEADINGS)), *body, "    pass"])
        in_class = "class C:\n" + textwrap.indent(function, "    ")
        parts.append(draw(st.sampled_from([function, in_class, "def one(): pass", "b = 2"])))
    return "\n".join(parts) + draw(st.sampled_from(["", "\n"]))


def outline(text):
    """Each statement outside functions with its lines, and the attributes that classes assign."""
    statements = ast.parse(text).body
    classes = [node for node in statements if isinstance(node, ast.ClassDef)]
    statements += [member for node in classes for member in node.body]
    fields = [
        (node.attr, node.lineno)
        for owner in classes
        for node in ast.walk(owner)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    ]
    return [(type(node), node.lineno, node.end_lineno) for node in statements], sorted(fields)


@given(modules())
def test_a_hollowed_file_defines_the_same_on_the_same_lines(text):
    spare = [body for body in bodies_in(text) if not body.defines]
    assert outline(hollowed(text, spare)) == outline(text)


@given(modules())
def test_a_stripped_file_keeps_its_statements_and_plain_attributes(text):
    (statements, fields), (kept, kept_fields) = map(
        outline, (text, stripped(text, bodies_in(text)))
    )
    assert kept == statements
    assert {field for field in fields if field[0] == "field"} <= {*kept_fields} <= {*fields}


@given(modules())
def test_a_file_still_parses_without_its_functions(text):
    left = stripped(text, bodies_in(text), keep=lambda body: False)
    ends = [[node.end_lineno for node in ast.parse(each).body] for each in (text, left)]
    assert ends[0] == ends[1]


@given(st.text("def(): \n\"'#\\x@", max_size=60))
def test_any_text_keeps_its_lines(text):
    text = f"\ndef f():\n {text}"
    assert hollowed(text, bodies_in(text)).count("\n") == text.count("\n")


def test_only_the_heading_is_left():
    text = "\ndef f(a) -> int:\n    b = a\n    return b\n\nc = 1\n"
    (body,) = bodies_in(text)
    assert (body.name, body.annotated) == ("f", True)
    assert hollowed(text, [body]) == '\ndef f(a) -> int:\n\n return eval("")\n\nc = 1\n'


@pytest.mark.parametrize(
    ("edit", "held"),
    [(range(1, 1), False), (range(1, 2), True), (range(5, 5), True), (range(6, 7), False)],
)
def test_an_edit_reaches_a_function_as_far_as_the_next_statement(edit, held):
    (body,) = bodies_in("a = 1\ndef f():\n    pass\n\nb = 1\nc = 1\n")
    assert body.holds(reached_by([edit])) is held


@pytest.mark.parametrize("body", ["global a; a = 1", "klass.a = 1", "klass.a: int"])
def test_a_body_may_define_something_outside(body):
    (found,) = bodies_in(f"class C:\n    def f(klass):\n        {body}\n")
    assert found.defines


@pytest.mark.parametrize(
    "piece", ['\\"', "\ndef f(", "\ndef f()", "self.a,", "\n", "\n@a", "\n@a(\n b", " ", '"""\\']
)
def test_repetitive_text_is_read_once(piece):
    text = "class C:\n def f(self):\n  a" + piece * 200_000
    assert hollowed(text, bodies_in(text)).count("\n") == text.count("\n")
