"""The rules of ruff and ty that mean a real bug."""

from typing import Literal

from msgspec import Struct

from diffproof.core.finding import Severity

# What it takes to believe a diagnostic; verdict.py has the test for each.
Kind = Literal["plain", "name", "unbound", "module", "member", "attribute", "call", "type"]
# "likely" is a finding that never blocks; None is not worth a word.
Verdict = Literal["sure", "likely", "lead"] | None


class Rule(Struct, frozen=True):
    severity: Severity
    title: str  # `{}` stands for the name that the diagnostic is about.
    kind: Kind = "plain"
    code: str = ""  # Ruff's, by which it is selected and a `noqa` comment names it.


SYNTAX = "ruff/invalid-syntax"
NOT_AWAITED = Rule("high", "Coroutine is not awaited")

RUFF = {
    "invalid-syntax": Rule("high", "Invalid Python syntax"),
    "undefined-name": Rule("high", "`{}` is not defined", "name", "F821"),
    "undefined-local": Rule("high", "`{}` is read before it is assigned", "name", "F823"),
    "undefined-export": Rule("high", "`__all__` lists undefined `{}`", "name", "F822"),
} | {
    name: Rule(severity, title, code=code)
    for code, name, severity, title in list[tuple[str, str, Severity, str]](
        [
            ("F404", "late-future-import", "high", "`__future__` import is not first"),
            ("F407", "future-feature-not-defined", "high", "Unknown `__future__` feature"),
            ("F501", "percent-format-invalid-syntax", "high", "Malformed `%` format"),
            ("F502", "percent-format-expected-mapping", "high", "`%` format needs a mapping"),
            ("F503", "percent-format-expected-sequence", "high", "`%` format needs a sequence"),
            ("F505", "percent-format-missing-argument", "high", "`%` format lacks a value"),
            ("F506", "percent-format-mixed-positional-and-named", "high", "Mixed `%` format"),
            ("F507", "percent-format-positional-count-mismatch", "high", "Wrong `%` value count"),
            ("F509", "percent-format-unsupported-format-character", "high", "Unknown `%` format"),
            ("F521", "str-format-invalid-syntax", "high", "Malformed format string"),
            ("F524", "str-format-missing-arguments", "high", "`format` lacks a value"),
            ("F525", "str-format-mixed-placeholder-numbering", "high", "Mixed format numbering"),
            ("F601", "multi-value-repeated-key-literal", "medium", "Dictionary repeats a key"),
            ("F631", "assert-tuple", "high", "Assertion on a tuple never fails"),
            ("F632", "is-literal", "medium", "`is` compares with a literal"),
            ("F634", "if-tuple", "high", "Condition is a tuple, so always true"),
            ("F701", "break-outside-loop", "high", "`break` outside a loop"),
            ("F702", "continue-outside-loop", "high", "`continue` outside a loop"),
            ("F706", "return-outside-function", "high", "`return` outside a function"),
            ("F707", "default-except-not-last", "high", "Bare `except` is not last"),
            ("F811", "redefined-while-unused", "medium", "Definition is replaced before use"),
            ("F901", "raise-not-implemented", "medium", "`NotImplemented` is not an exception"),
            ("B015", "useless-comparison", "medium", "Comparison's result is not used"),
            ("B016", "raise-literal", "high", "A literal cannot be raised"),
            ("B018", "useless-expression", "medium", "Expression has no effect"),
            ("B025", "duplicate-try-block-exception", "medium", "Handler can never run"),
            ("B030", "except-with-non-exception-classes", "medium", "`except` needs classes"),
            ("PLE0100", "yield-in-init", "high", "`__init__` yields"),
            ("PLE0101", "return-in-init", "medium", "`__init__` returns a value"),
            ("PLE0115", "nonlocal-and-global", "high", "Name is both `nonlocal` and `global`"),
            ("PLE0117", "nonlocal-without-binding", "high", "`nonlocal` names nothing"),
            ("PLE0118", "load-before-global-declaration", "high", "Name is used before `global`"),
            ("PLE0241", "duplicate-bases", "high", "Class repeats a base"),
            ("PLE0302", "unexpected-special-method-signature", "medium", "Wrong parameter count"),
            ("PLE0604", "invalid-all-object", "medium", "`__all__` holds more than strings"),
            ("PLE1132", "repeated-keyword-argument", "high", "Keyword argument is repeated"),
            ("PLE1142", "await-outside-async", "high", "`await` outside an async function"),
            ("PLE1205", "logging-too-many-arguments", "medium", "Log call has too many values"),
            ("PLE1206", "logging-too-few-arguments", "medium", "Log call has too few values"),
            ("PLE1700", "yield-from-in-async-function", "high", "`yield from` in async code"),
            ("PLW0129", "assert-string-literal", "medium", "Assertion on a string is constant"),
            ("PLW0133", "useless-exception-statement", "medium", "Exception is never raised"),
            ("PLW0177", "nan-comparison", "medium", "Nothing equals NaN"),
            ("PLW0245", "super-without-brackets", "high", "`super` is not called"),
            ("PLW0711", "binary-op-exception", "high", "`except A or B` catches only one"),
            ("PLW1501", "bad-open-mode", "high", "Invalid file mode"),
            ("RUF034", "if-expr-with-identical-branches", "medium", "Both branches are the same"),
        ]
    )
}

TY = {
    "unresolved-reference": Rule("high", "`{}` is not defined", "name", "F821"),
    "possibly-unresolved-reference": Rule("medium", "`{}` may be unbound", "unbound", "F821"),
    "import-not-found": Rule("high", "Module `{}` does not exist", "module"),
    "missing-module-member": Rule("high", "The module has no `{}`", "member"),
    "missing-attribute": Rule("high", "Attribute `{}` does not exist", "attribute"),
    "missing-union-attribute": Rule("medium", "Attribute `{}` may not exist", "attribute"),
    "missing-argument": Rule("high", "Call lacks a required argument", "call"),
    "too-many-positional-arguments": Rule("high", "Call passes too many arguments", "call"),
    "unknown-argument": Rule("high", "Call passes an unknown argument", "call"),
    "parameter-already-assigned": Rule("high", "Call passes an argument twice", "call"),
    "positional-only-parameter-as-kwarg": Rule("high", "Argument is positional-only", "call"),
    "abstract-class-instantiation": Rule("medium", "Abstract class is instantiated", "type"),
    "unused-coroutine": NOT_AWAITED,
    "invalid-await": Rule("high", "Value cannot be awaited", "type"),
    "invalid-argument-type": Rule("medium", "Argument has the wrong type", "type"),
    "invalid-assignment": Rule("medium", "Value does not fit its target", "type"),
    "invalid-context-manager": Rule("medium", "Value is not a context manager", "type"),
    "incompatible-method-override": Rule("medium", "Override does not match its base", "type"),
    "index-out-of-bounds": Rule("medium", "Index is out of bounds", "type"),
    "not-callable": Rule("medium", "Value cannot be called", "type"),
    "not-iterable": Rule("medium", "Value cannot be iterated or unpacked", "type"),
    "not-subscriptable": Rule("medium", "Value cannot be indexed", "type"),
    "redundant-condition": Rule("medium", "Condition never varies", "type"),
    "unsupported-operator": Rule("medium", "Operator does not fit its operands", "type"),
}

RULES = {f"ruff/{name}": rule for name, rule in RUFF.items()}
RULES |= {f"ty/{name}": rule for name, rule in TY.items()}
