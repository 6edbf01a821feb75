"""What a path says about the purpose of a file."""

import re
from functools import lru_cache

TEST = (
    r"(?i:(^|/)_*(tests?|specs?|testing|e2e|cypress|mocks?|bench(es|marks?)?|t/\w+)_*/"
    r"|(^|/)(\w+[_-]tests?/|test[_-]?(util|helper)s?/|(test[_-]|conftest\.|tests?\.)[^/]*$)"
    r"|[._-](tests?|test-d|spec|stories)\.\w+$)"
    r"|(Tests?|IT)\.(java|kt|cs|scala|swift|php|groovy)$"
    r"|(^|/)[a-z]{3,}(?<!con)(?<!pro)[Tt]ests?/"  # httptest/, androidTest/
)
TEST_DATA = r"(?i)(^|/)test[_-]?(data|cases)/"
TEST_MODULE = r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"
TEST_AFFIX = r"^test_|(_tests?|Tests?|_spec)$"
FIXTURE = r"(?i)(^|[/_-])(fixtures?|test[_-]?(data|cases)|snapshots?|golden|corpus|cassettes)_*/"
EXAMPLE = (
    r"(?i)(^|/)(docs?|(\w+[-_])?examples|example|samples?|demos?|playground)/|[._-](example|sample|template|dist)(\.\w+)?$"
    r"|\.(mdx?|rst|adoc)$"
)
TOOLING = (
    r"(^|/)(scripts?|bin|tools|build|hack|\.github)/"
    r"|(^|/)(setup|noxfile|gulpfile|Gruntfile|Makefile|build)\.\w+$"
)


def is_tooling(path: str) -> bool:
    """Run by the project's own developers, on their own input."""
    return re.search(TOOLING, path) is not None


def is_fixture(path: str) -> bool:
    """Data that a test reads, which may be wrong on purpose."""
    return re.search(FIXTURE, path) is not None


@lru_cache(maxsize=65536)
def is_test(path: str) -> bool:
    """A test or a benchmark, or code or data that only they use."""
    return re.search(TEST, path) is not None or is_fixture(path)


@lru_cache(maxsize=65536)
def is_among_tests(path: str) -> bool:
    """The same, but not for a folder such as `snapshots/`, which a product may have too."""
    return bool(re.search(TEST, path) or re.search(TEST_DATA, path))


def is_test_case(path: str, name: str) -> bool:
    """A Python function that only the test runner calls."""
    return name.startswith("test") and not name[4:5].islower() and _is_test_module(path)


@lru_cache(maxsize=65536)
def _is_test_module(path: str) -> bool:
    return re.search(TEST_MODULE, path) is not None


def subject(path: str) -> str:
    """The name of a file, or of the one that it tests: `cart` for test_cart.py or cart.spec.ts."""
    return re.sub(TEST_AFFIX, "", path.rpartition("/")[2].partition(".")[0])


def is_example(path: str) -> bool:
    """Documentation, or a file to be copied and filled in."""
    # com/example/ and com/acme/demo/ are Java packages.
    return re.search(EXAMPLE, re.sub(r"src/main/.*/", "", path)) is not None
