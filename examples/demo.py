"""Make a small repository, change it as a developer might, and review the change."""

import os
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

PRICES = """\
def net_price(item):
    return item.price - item.discount
"""
CART = """\
from shop import prices


def total(items):
    return sum(prices.net_price(item) for item in items)
"""
ORDERS = """\
def find_order(db, order_id):
    return db.execute("SELECT * FROM orders WHERE id = ?", (order_id,))
"""
SEARCH = """

def search_orders(db, request):
    name = request.args["name"]
    return db.execute(f"SELECT * FROM orders WHERE customer = '{name}'")
"""


def write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / "shop" / path).write_text(text)


def main() -> None:
    key = "sk_live_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=24))
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "shop").mkdir()
        write(root, {"__init__.py": "", "prices.py": PRICES, "cart.py": CART, "orders.py": ORDERS})
        for args in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Add the shop"]):
            subprocess.run(["git", *args], cwd=root, env=env, check=True)

        # cart.py is left alone, so nothing in the diff shows that it breaks.
        write(root, {"prices.py": PRICES.replace("net_price", "price_after_discount")})
        write(root, {"orders.py": ORDERS + SEARCH, "billing.py": f'STRIPE_KEY = "{key}"\n'})
        review = [Path(sys.executable).with_name("diffproof"), "review", "--quick", "--advisory"]
        subprocess.run([*review, "--no-cache", "--no-memory"], cwd=root, env=env, check=True)


if __name__ == "__main__":
    main()
