import pytest

from diffproof.core.finding import Location

PYTHON = '''\
LIMIT = 5


class Cart:
    def __init__(self):
        self.items = []

    def total(self, tax):
        """The sum."""
        return sum(self.items) + tax
'''
SCRIPT = """\
export const LIMIT = 5;
export const total = (items) => {
  const sum = items.length;
  return sum;
};
export class Cart {
  empty() { return true; }
}
Cart.prototype.weigh = function (unit) { return 1; };
"""
TYPED = "export interface Cart {\n  items: string[];\n  total(tax: number): number;\n}\n"
GO = """\
package shop

const Limit = 5

type Cart struct {
	Items []int
}

func (c *Cart) Total(tax int) int {
	return tax
}
"""
RUST = """\
pub enum Size {
    Small,
}
impl<T> Cart<T> {
    pub fn total(&self, tax: u8) -> u8 {
        tax
    }
}
"""
JAVA = """\
class Cart {
  static final int LIMIT = 5;
  int total(int tax) {
    int sum = 1;
    return sum;
  }
}
"""
SOURCES = {"py": PYTHON, "js": SCRIPT, "ts": TYPED, "go": GO, "rs": RUST, "java": JAVA}


@pytest.mark.parametrize(
    ("suffix", "old", "new", "expected"),
    [
        ("py", "= 5", "= 6", ("LIMIT", "constant", "value changed")),
        ("py", "self, tax", "self, tax, fee", ("Cart.total", "method", "signature changed")),
        ("py", "+ tax", "- tax", ("Cart.total", "method", "body changed")),
        ("py", "+ tax", ", tax", ("Cart.total", "method", "returns differently")),
        ("py", "def total", "async def total", ("Cart.total", "method", "returns differently")),
        ("py", "return sum", "sum", ("Cart.total", "method", "no longer returns a value")),
        ("py", '"""The sum."""', "raise KeyError", ("Cart.total", "method", "raises differently")),
        ("py", "self.items = []", "pass", ("Cart.items", "field", "removed")),
        ("py", "class Cart:", "class Cart(Base):", ("Cart", "class", "declaration changed")),
        ("js", "(items)", "(items, tax)", ("total", "function", "signature changed")),
        ("js", "return sum", "return [sum, 1]", ("total", "function", "returns differently")),
        ("js", "items.length", "0", ("total", "function", "body changed")),
        ("js", "return true", "return false", ("Cart.empty", "method", "body changed")),
        ("js", "(unit)", "()", ("Cart.weigh", "method", "signature changed")),
        ("ts", "string[]", "number[]", ("Cart.items", "field", "value changed")),
        ("ts", "): number", "): string", ("Cart.total", "method", "returns differently")),
        ("go", "= 5", "= 6", ("Limit", "constant", "value changed")),
        ("go", "Items", "Goods", ("Cart.Items", "field", "removed")),
        ("go", "int) int", "int) int64", ("Cart.Total", "method", "returns differently")),
        ("rs", "Small,", "Small,\n    Large,", ("Size.Large", "field", "added")),
        ("rs", "tax: u8", "tax: u16", ("Cart.total", "method", "signature changed")),
        ("java", "= 5", "= 6", ("Cart.LIMIT", "field", "value changed")),
        ("java", "sum = 1", "sum = 2", ("Cart.total", "method", "body changed")),
    ],
)
def test_says_what_is_altered_and_how(survey, suffix, old, new, expected):
    path, source = f"cart.{suffix}", SOURCES[suffix]
    altered = survey({path: source}, {path: source.replace(old, new)}).altered()
    assert expected in [(a.name, a.kind, a.how) for a in altered]
    assert "sum" not in [a.name for a in altered]


@pytest.mark.parametrize(("old", "new"), [("The sum.", "All of it."), ("LIMIT", "# Few.\nLIMIT")])
def test_prose_alters_nothing(survey, old, new):
    assert survey({"cart.py": PYTHON}, {"cart.py": PYTHON.replace(old, new)}).altered() == ()


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_lists_untouched_uses_and_counts_their_files(survey, save):
    user = save("from cart import LIMIT\n\nprint(LIMIT)\n")
    base = {"cart.py": save(PYTHON), "a.py": user, "b.py": user, "c.py": "print(1)\n"}
    found = survey(base, {"cart.py": save(PYTHON.replace("5", "6"))})
    (altered,) = found.altered()
    assert altered.uses[:2] == (Location("a.py", 3), Location("b.py", 3))
    assert altered.use_count == 4
    assert (found.fan_in("cart.py"), found.fan_in("c.py")) == (2, 0)


def test_a_change_too_large_for_one_pattern_gives_the_same_uses(survey):
    names = [f"a_long_name_for_constant_{n}" for n in range(1500)]
    base = {"many.py": "".join(f"{name} = 1\n" for name in names), "user.py": f"f({names[700]})\n"}
    altered = survey(base, {"many.py": base["many.py"].replace("= 1", "= 2")}).altered()
    assert len(altered) == 1500
    assert {a.name: a.uses for a in altered if a.uses} == {names[700]: (Location("user.py", 1),)}


def test_taking_off_a_decorator_leaves_the_signature_as_it_was(survey):
    function = "def total(items):\n    return sum(items)\n"
    found = survey({"a.py": f"import b\n@b.retry\n{function}"}, {"a.py": f"import b\n{function}"})
    assert [(each.name, each.how) for each in found.altered()] == [("total", "body changed")]


def test_a_products_folder_of_snapshots_is_source(survey):
    found = survey({"app/snapshots/a.py": "def take(): ...\n"}, {"app/snapshots/a.py": "\n"})
    assert [(each.name, each.how) for each in found.altered()] == [("take", "removed")]
