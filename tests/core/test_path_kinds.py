import pytest

from diffproof.core.path_kinds import is_test, subject

TESTS = """tests/cart.py shop/test_cart.py shop/cart_test.go shop/tests.py conftest.py
t/unit/cart.py src/__tests__/cart.ts src/cart.spec.ts types/cart.test-d.ts e2e/cart.ts
src/test/java/Cart.java CartTest.java CartTests.swift testdata/cart.json benches/cart.rs
packages/dts-test/cart.ts src/test-utils/render.ts internal/testutil/cart.go net/httptest/server.go
"""
OTHERS = """shop/cart.py shop/latest.py contest/entry.py protests/list.py src/_pytest/main.py
src/attest.rs src/abTest.ts packages/test-runner/run.ts t/index.py src/inspect.ts
"""


@pytest.mark.parametrize("path", TESTS.split())
def test_tests_and_what_only_they_use(path):
    assert is_test(path)


@pytest.mark.parametrize("path", OTHERS.split())
def test_a_name_that_only_looks_like_a_test(path):
    assert not is_test(path)


@pytest.mark.parametrize(
    "path", ["a/cart.py", "tests/test_cart.py", "cart_test.go", "a.b/cart.spec.ts", "cartTest.java"]
)
def test_a_file_and_its_tests_have_one_subject(path):
    assert subject(path) == "cart"
