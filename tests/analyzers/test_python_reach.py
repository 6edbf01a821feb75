"""A use is followed as far as it can break something, though most functions are left unread."""

import pytest

from diffproof.analyzers.python import check

CART = "class Cart:\n    def __init__(self): ...\n    def add(self): ...\n"
NEEDS_OWNER = CART.replace("__init__(self", "__init__(self, owner")
NEEDS_ITEM = CART.replace("add(self", "add(self, item")
IMPORT = "from cart import Cart\n\n"
CHAIN = "def f0():\n    return Cart\n" + "".join(
    f"def f{n + 1}():\n    return f{n}()\n" for n in range(6)
)


def broken_lines(repo, base, head):
    repo.commit(base)
    repo.write(head)
    analysis = check.run(repo.job())
    found = analysis.findings + analysis.leads
    return sorted(base[each.path].split("\n")[each.line - 1].strip() for each in found)


@pytest.mark.parametrize(
    ("lender", "call"),
    [
        ("Basket = Cart\n", "Basket()"),
        ("def kind() -> type[Cart]:\n    return Cart\n", "kind()()"),
        ("class Shop:\n    def __init__(self):\n        self.kind = Cart\n", "Shop().kind()"),
        (CHAIN, "f1()()"),
        (CHAIN, "f6()()"),
    ],
)
def test_a_class_is_followed_under_another_name(repo, lender, call):
    base = {"cart.py": CART, "shop.py": f"{IMPORT}{lender}\ndef run():\n    {call}\n"}
    assert broken_lines(repo, base, {"cart.py": NEEDS_OWNER}) == [call]


def test_a_method_of_test_code_is_followed_through_other_test_code(repo):
    base = {
        "tests/__init__.py": "",
        "tests/cart.py": CART,
        "tests/made.py": "from tests.cart import Cart\n\nCART = Cart()\n",
        "tests/test_a.py": "from tests.made import CART\n\ndef test_a():\n    CART.add()\n",
    }
    assert broken_lines(repo, base, {"tests/cart.py": NEEDS_ITEM}) == ["CART.add()"]


def test_a_function_with_no_use_is_not_shown_to_ty(repo, monkeypatch):
    shown, type_check = [], check.diagnose.type_check

    def watched(modules, seen):
        shown.extend(seen.texts.values())
        return type_check(modules, seen)

    monkeypatch.setattr(check.diagnose, "type_check", watched)
    user = "def use(cart: Cart) -> None:\n    cart.add()\n\ndef other() -> None:\n    unrelated()\n"
    base = {"cart.py": CART, "shop.py": IMPORT + user}
    assert not broken_lines(repo, base, {"cart.py": NEEDS_ITEM.replace("item", "item=1")})
    assert "cart.add()" in "".join(shown) and "unrelated" not in "".join(shown)
