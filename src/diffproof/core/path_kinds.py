"""What a path says about the purpose of a file."""

import re

TEST = (
    r"(?i:(^|/)_*(tests?|specs?|testing|e2e|cypress|mocks?|bench(es|marks?)?|t/\w+)_*/"
    r"|(^|/)(\w+[_-]tests?/|(test[_-]|conftest\.|tests?\.)[^/]*$)"
    r"|[._-](tests?|spec|stories)\.\w+$)|(Tests?|IT)\.(java|kt|cs)$"
    r"|(^|/)[a-z]{3,}(?<!con)(?<!pro)[Tt]ests?/"  # httptest/, androidTest/
)
FIXTURE = r"(?i)(^|[/_-])(fixtures?|test[_-]?(data|cases)|snapshots?|golden|corpus|cassettes)_*/"
EXAMPLE = (
    r"(?i)(^|/)(docs?|examples?|samples?|demos?)/|[._-](example|sample|template|dist)(\.\w+)?$"
    r"|\.(mdx?|rst|adoc)$"
)
TOOLING = (
    r"(^|/)(scripts?|bin|tools|build|hack|\.github)/|(^|/)(setup|noxfile|gulpfile|build)\.\w+$"
)


def is_tooling(path: str) -> bool:
    """Run by the project's own developers, on their own input."""
    return re.search(TOOLING, path) is not None


def is_fixture(path: str) -> bool:
    """Data that a test reads, which may be wrong on purpose."""
    return re.search(FIXTURE, path) is not None


def is_test(path: str) -> bool:
    return re.search(TEST, path) is not None or is_fixture(path)


def is_example(path: str) -> bool:
    """Documentation, or a file to be copied and filled in."""
    # com/example/ and com/acme/demo/ are Java packages.
    return re.search(EXAMPLE, re.sub(r"src/main/.*/", "", path)) is not None
