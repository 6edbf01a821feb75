"""Print docs/rules.md from the checks' own definitions.

python scripts/rules_page.py > docs/rules.md
"""

from diffproof.analyzers.rules.definitions import Rule, load_rules
from diffproof.analyzers.style import CHECKS
from diffproof.core.secrets import PATTERNS

LANGUAGES = {"python": "Python", "javascript": "JS/TS", "go": "Go", "rust": "Rust", "java": "Java"}

PAGE = """\
<!-- Written by scripts/rules_page.py. Change that, or the rules, and run it again. -->
# Built-in rules

These checks need no model and nothing more installed. Each reports only what the change
introduced: code or a secret that only moved is not new. A `diffproof: ignore[rule]` comment
silences one finding.

## Code

Rules match syntax trees, so never a comment or a string. An input is followed back through the
assignments of its own file, and no further. Constants, parameters typed as numbers or booleans,
`?` lists and the results of escaping functions are safe.
Otherwise the severity depends on where the input comes from: a web
*request* or typed input, a *parameter* of the function, or somewhere *unknown*.

- Test code is checked only for debugging statements.
- In build and release scripts, `high` becomes `medium`. There and in examples, a `low` finding
  is not reported, nor a `medium` one whose input is of unknown origin.
- Another linter's waiver (`nosec`, `noqa`, `nolint`) lifts a `medium` or `low` finding only.

{rules}

### Adding a rule

Add a table to `src/diffproof/analyzers/rules/rules.toml` (`definitions.py` beside it explains the
fields), and a fixture of hits and near misses to `tests/analyzers/fixtures/rules/`. Then run
`python scripts/rules_page.py > docs/rules.md`.

## Secrets

Every changed text file is checked, including lock files, ignored and generated files, and `.env`.
A finding never holds the value. Placeholders, variables, hashes and well-known example keys are
not secrets.

| What was found | In source or config | In docs or examples | In tests |
|---|---|---|---|
| A key in a provider's format | critical | critical | critical |
| A private key | critical | low | low |
| A generated token or password | high | low | not reported |
| A password that a person chose | high if strong, else medium | not reported | not reported |

| Rule | Finds |
|---|---|
| `secrets/private-key` | PEM private key, also when escaped or cut off |
{secrets}

A name such as `password`, `secret`, `token` or `api_key` tells in an assignment, a variable's
default (`getenv("KEY", ...)`, `||`, `${{KEY:-...}}`), a name and value pair (Kubernetes, XML,
Terraform, `ENV`), a setter and an option (`--password`). `.netrc`, `.pgpass` and a file such as
`master.key` are read by their own formats.

The same patterns drive redaction, which is wider: it also hides made-up keys, weak passwords and
every credential-like value of a `.env` file. It cannot recognise a secret that has neither a known
format nor a telling name.

## Syntax

| Rule | Finds |
|---|---|
| `syntax/conflict-marker` | Git's conflict markers, in any text. |
| `syntax/broken` | Newly broken JS/TS, Go, Rust, Java, JSON, YAML or TOML. |

Comments in JSONC, JSON lines, templates, custom YAML tags, Flow and broken test fixtures are left
alone. Broken syntax is `high`, and so is a top-level name that a script declares or exports twice.
The grammars reject a little valid code, such as Go's `new(1)`, a Java statement before `super()`
and some TypeScript types. A fault beside such a construct is only a lead for the model, unless a
bracket or quote is unpaired or an operand is missing. Python's syntax is checked by ruff.

## Style

Only at `--level strict`, and never in the score.

| Rule | Finds |
|---|---|
{style}
"""


def section(name: str, rule: Rule) -> str:
    used = {language for matcher in rule.match for language in matcher.languages}
    languages = ", ".join(title for language, title in LANGUAGES.items() if language in used)
    by = rule.severity
    if not isinstance(by, str):
        by = f"{by.request} (request), {by.parameter} (parameter), {by.unknown} (unknown)"
    return (
        f"### `rules/{name}`\n\n{rule.title}. {rule.why} {rule.fix}\n\n"
        f"```\n{rule.example}\n```\n\n{languages}. Severity: {by}."
    )


if __name__ == "__main__":
    kinds = {pattern.name: pattern.what for pattern in PATTERNS}
    page = PAGE.format(
        rules="\n\n".join(section(name, rule) for name, rule in load_rules().items()),
        secrets="\n".join(f"| `secrets/{name}` | {what} |" for name, what in kinds.items()),
        style="\n".join(f"| `style/{name}` | {check.title} |" for name, check in CHECKS.items()),
    )
    print(page, end="")
