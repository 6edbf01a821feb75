"""A use is followed as far as it can break something, though most functions are left unread."""

import pytest

from diffproof.analyzers.python import check
from diffproof.core.limits import MAX_READ_BYTES
from diffproof.workspace.tree import Tree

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
        ("pick = lambda: Cart\n", "pick()()"),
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
    assert not broken_lines(repo, base, {"cart.py": CART.removesuffix("...\n") + "return 1\n"})
    assert "cart.add()" in "".join(shown) and "unrelated" not in "".join(shown)


@pytest.mark.parametrize("home", ["shop/testing/cart", "shop/spec/cart", "shop/ab_test"])
def test_a_product_on_a_path_like_a_tests_is_followed_through_the_product(repo, home):
    base = {
        f"{home}.py": CART,
        "shop/__init__.py": f"from {home.replace('/', '.')} import Cart\n",
        "run.py": "from shop import Cart\n\ndef run() -> None:\n    Cart().add()\n",
    }
    assert broken_lines(repo, base, {f"{home}.py": NEEDS_ITEM}) == ["Cart().add()"]


def test_a_special_method_is_followed_through_an_attribute(repo):
    was, now = (text.replace("add", "__getitem__") for text in (CART, NEEDS_ITEM))
    shop = "class Shop:\n    def __init__(self) -> None:\n        self.cart = Cart()\n\n"
    shop += "    def run(self) -> None:\n        self.cart.__getitem__()\n"
    base = {"cart.py": was, "shop.py": IMPORT + shop}
    assert broken_lines(repo, base, {"cart.py": now}) == ["self.cart.__getitem__()"]


def test_a_helper_that_is_named_like_a_class_of_tests_has_callers(repo):
    user = "from helpers import TestCart\n\ndef test_a():\n    TestCart()\n"
    was, now = (text.replace("Cart", "TestCart") for text in (CART, NEEDS_OWNER))
    base = {"tests/helpers.py": was, "tests/test_a.py": user}
    assert broken_lines(repo, base, {"tests/helpers.py": now}) == ["TestCart()"]


@pytest.mark.parametrize("own", ["cls", "type(self)"])
def test_a_new_constructor_is_held_against_the_class_that_makes_itself(repo, own):
    heading = "@classmethod\n    def made(cls)" if own == "cls" else "def made(self)"
    maker = f"\n    {heading} -> None:\n        {own}()\n"
    repo.commit({"cart.py": CART + maker})
    repo.write({"cart.py": NEEDS_OWNER + maker})
    (finding,) = check.run(repo.job()).findings
    assert (finding.rule, finding.severity) == ("ty/missing-argument", "medium")


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("def get(a):\n    return len(a), 1\n", "def get(a, b=0):\n    return len(a), 1, 2\n"),
        (
            "if X:\n    def get(a) -> list: ...\nelse:\n    def get(a) -> list: ...\n",
            "if X:\n    def get(a, b) -> list: ...\nelse:\n    def get(a, b=0) -> list: ...\n",
        ),
    ],
)
def test_a_new_optional_parameter_hides_no_other_change(repo, was, now):
    user = 'from prices import get\n\ndef run() -> None:\n    x, y = get("")\n'
    base = {"prices.py": f"X = bool(input())\n{was}", "shop.py": user}
    assert broken_lines(repo, base, {"prices.py": f"X = bool(input())\n{now}"}) == [
        'x, y = get("")'
    ]


@pytest.mark.parametrize("call", ["cart.add()", "(cart.\n     add())", "cart . add ()"])
def test_a_method_is_followed_however_its_call_is_laid_out(repo, call):
    base = {"cart.py": CART, "shop.py": f"{IMPORT}def run(cart: Cart) -> None:\n    {call}\n"}
    assert len(broken_lines(repo, base, {"cart.py": NEEDS_ITEM})) == 1


def test_a_new_optional_parameter_breaks_an_override(repo):
    override = "def add(self) -> None:"
    base = {"cart.py": CART, "shop.py": f"{IMPORT}class Big(Cart):\n    {override}\n        pass\n"}
    assert broken_lines(repo, base, {"cart.py": NEEDS_ITEM.replace("item", "item=1")}) == [override]


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("def total(a, b=1, *more, c=2, **rest) -> int:\n    return a\n", False),
        ("def total(a) -> int:\n    # Why.\n    return a\n", False),
        ("def total(a, *, b) -> int:\n    return a\n", True),
        ("def total(a, /) -> int:\n    return a\n", True),
        ("def total(b, c=1) -> int:\n    return b\n", True),
        ("async def total(a, b=1) -> int:\n    return a\n", True),
    ],
)
def test_the_repository_is_searched_only_for_what_can_break_a_caller(
    repo, monkeypatch, now, breaks
):
    searches, search = [], Tree.search
    monkeypatch.setattr(Tree, "search", lambda *args: searches.append(args) or search(*args))
    user = "from prices import total\n\ndef run() -> None:\n    total(a=1)\n"
    base = {"prices.py": "def total(a) -> int:\n    return a\n", "shop.py": user}
    assert bool(broken_lines(repo, base, {"prices.py": now})) == bool(searches) == breaks


def test_an_untouched_method_that_a_new_class_takes_over_is_gone(repo):
    cart = "class Cart:\n    size = 1\n\n    def add(self) -> None:\n        pass\n"
    base = {"cart.py": cart, "shop.py": f"{IMPORT}Cart().add()\n"}
    head = {"cart.py": cart.replace("\n    def", "\nclass Other:\n    def")}
    assert broken_lines(repo, base, head) == ["Cart().add()"]


def test_a_user_that_is_too_large_to_read_is_passed_over(repo):
    user = f"{IMPORT}Cart().add()\n"
    base = {"cart.py": CART, "shop.py": user, "huge.py": user + "\n" * MAX_READ_BYTES}
    assert broken_lines(repo, base, {"cart.py": NEEDS_OWNER}) == ["Cart().add()"]


SAVED = "class Saved:\n    def save(self): ...\n"
USER = "from saved import Saved\n\nclass Record(Saved): ...\n\nclass User(Record):\n    a = 1\n"


@pytest.mark.parametrize(
    "user",
    [
        "def run(user: User) -> None:\n    user.save()\n",
        "class Admin(User):\n    def run(self) -> None:\n        self.save()\n",
    ],
)
@pytest.mark.parametrize(("bases", "breaks"), [("", 1), ("(object)", 1), ("(Saved)", 0)])
def test_a_class_loses_the_members_of_a_dropped_base(repo, user, bases, breaks):
    repo.commit({"saved.py": SAVED, "user.py": USER, "a.py": f"from user import User\n{user}"})
    repo.write({"user.py": USER.replace("User(Record)", f"User{bases}")})
    found = [(f.path, f.severity, f.cause.line) for f in check.run(repo.job()).findings]
    assert found == [("a.py", "high", 5)] * breaks


@pytest.mark.parametrize(
    ("was", "now", "use"),
    [
        ("__version__ = '1'", "VERSION = '1'", "from lib import __version__"),
        (
            "__all__ = [\n'a',  # a()\n'b',\n]\na = b = 1",
            "__all__ = [\n'a',  # a()\n# 'b',\n]\na = b = 1",
            "from lib import *; b()",
        ),
        ("a = b = 1", "a = 1", "from lib import b"),
        ("__all__ = ['a', 'b']\na = b = 1", "__all__ = ['a']\na = b = 1", "from lib import *; b()"),
        ("\ndef __getattr__(name):\n    return {'b': 1}[name]", "", "from lib import b"),
        (
            "class A:\n    class B:\n        def run(self): ...",
            "class A:\n    class B:\n        def go(self): ...",
            "from lib import A; A.B().run()",
        ),
        (
            "class A:\n    def __getitem__(self, key): ...",
            "class A:\n    def get(self, key): ...",
            "from lib import A\ndef first(a: A) -> None:\n    return a[0]",
        ),
    ],
)
def test_less_plain_ways_to_take_a_name_away(repo, was, now, use):
    repo.commit({"lib/__init__.py": f"{was}\n", "a.py": f"{use}\n"})
    repo.write({"lib/__init__.py": f"{now}\n"})
    (finding,) = check.run(repo.job()).findings
    assert (finding.path, finding.cause.path) == ("a.py", "lib/__init__.py")


def test_a_name_that_a_removed_getattr_never_knew_was_already_missing(repo):
    lib = "def __getattr__(name):\n    return {'b': 1}[name]\n"
    assert not broken_lines(repo, {"lib.py": lib, "a.py": "from lib import c\n"}, {"lib.py": ""})


@pytest.mark.parametrize(
    ("heading", "other"),
    [
        ("class User", "class Admin(User, Saved): ..."),
        ("class User", "class Admin(User):\n    def save(self): ..."),
        ("@library.model\nclass User", ""),
        ("class User(metaclass=library.Model)", ""),
    ],
)
def test_a_member_of_a_dropped_base_may_come_from_elsewhere(repo, heading, other):
    code = "import library\n{}:\n    def run(self):\n        self.save()\n{}\n"
    repo.commit({"a.py": SAVED + code.format("class User(Saved)", "")})
    repo.write({"a.py": SAVED + code.format(heading, other)})
    assert not check.run(repo.job()).findings


@pytest.mark.parametrize(
    "now",
    [
        "__all__ = ['a']\nif len(''):\n    __all__.append('b')\na = b = 1",
        "from marks import public\n__all__ = ['a']\na = 1\n@public\ndef b(): ...",
        "a = 1\nglobals().update(b=1)",
        "import typing\nif not typing.TYPE_CHECKING:\n    def __getattr__(name): ...",
        "MORE = ['b']\n__all__ = ['a', *MORE]\na = b = 1",
    ],
)
def test_a_name_may_come_to_be_offered_as_the_module_runs(repo, now):
    use = "from lib import b\n" if "__all__" not in now else "from lib import *\nprint(b)\n"
    repo.commit({"lib.py": "__all__ = ['a', 'b']\na = b = 1\n", "a.py": use})
    repo.write({"lib.py": f"{now}\n"})
    assert not check.run(repo.job()).findings


def test_a_class_with_a_dropped_base_no_longer_passes_for_it(repo):
    use = "from user import *\ndef keep(a: Record): ...\ndef run(a: User):\n keep(a)\n"
    base = {"saved.py": SAVED, "user.py": USER, "a.py": use}
    assert broken_lines(repo, base, {"user.py": USER.replace("(Record)", "")}) == ["keep(a)"]
