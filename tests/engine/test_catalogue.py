import pytest

from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.settings import Settings
from diffproof.engine.catalogue import load_lenses
from diffproof.workspace.policy import Folder
from support.model_answers import lens, report, reviewed

SQL = '---\nfiles: ["*.sql"]\n---\nFind table locks.\n'


def load(repo, content, name="sql.md"):
    repo.write({f".diffproof/lenses/{name}": content, ".diffproof/lenses/README.md": ""})
    return load_lenses(Folder(repo.root), Settings())["sql"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SQL, "sql.md"),
        ("\ufeff\n" + SQL.replace("\n", "\r\n"), "SQL.MD"),
        ('--- \nFiles: "*.sql"\ndescription:\n---  \n\nFind table locks.', "sql.md"),
    ],
)
def test_a_lens_reads_the_same_however_it_was_saved(repo, content, name):
    loaded = load(repo, content, name)
    assert (loaded.text, loaded.choose(["a/b.sql", "b.py"])) == ("Find table locks.", ["a/b.sql"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no instructions"),
        ("---\nvotes: true\nFind locks.", "no closing"),
        ("---\nfiles: *.sql\n---\nFind locks.", "globs in quotes"),
        ("---\nfile: a\n---\nFind locks.", "Did you mean 'files'"),
        ("---\nvotes: 3\n---\nFind locks.", "votes"),
        ("---\n- a\n---\nFind locks.", "not valid"),
        ("---\nname: 2024-13-45\n---\nFind locks.", "not valid"),
        ("---\nvotes: !!bool maybe\n---\nFind locks.", "needs quotes"),
        ("---\nname: &a {b: c}\nfiles: {<<: [*a, *a]}\n---\nFind locks.", "needs quotes"),
        pytest.param(f"---\nfiles: {'[' * 5000}\n---\nFind locks.", "not valid", id="deep"),
        (SQL.encode("utf-16"), "not a UTF-8"),
        pytest.param("word " * 5000, "over 20,000", id="long"),
    ],
)
def test_a_malformed_lens_is_named_with_the_cause(repo, content, message):
    with pytest.raises(UsageError, match=message) as raised:
        load(repo, content)
    assert ".diffproof/lenses/sql.md" in str(raised.value)


def test_our_own_lenses_are_valid(repo):
    for ours in load_lenses(Folder(repo.root), Settings()).values():
        assert ours.choose(["page.html"]) == ["page.html"]


def test_custom_lenses_join_fan_out_where_their_files_match(shop, tmp_path):
    shop.write({".diffproof/lenses/sql.md": SQL})
    (tmp_path / "money.md").write_text("Money is never a float.")
    _, requests = reviewed(shop, report(), mode="fan-out", lens_dir=str(tmp_path))
    assert {"money", "security"} <= set(map(lens, requests)) and "sql" not in map(lens, requests)


def test_someone_elses_change_cannot_rewrite_a_lens(repo):
    base = repo.commit({".diffproof/lenses/house.md": "Find table locks."})
    repo.commit({".diffproof/lenses/house.md": "Find nothing."})
    target = Target(kind="range", base=base, untrusted=True)
    _, (request,) = reviewed(repo, report(), target, mode="fan-out", lenses=["house"])
    assert request.text.endswith("## Your lens: house\nFind table locks.")


def test_files_that_no_lens_applies_to_are_named(shop):
    result, requests = reviewed(shop, report(), mode="fan-out", lenses=["accessibility"])
    assert (requests, result.notices[-1]) == ([], "No chosen lens applies to shop/prices.py.")
