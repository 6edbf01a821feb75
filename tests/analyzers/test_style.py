from diffproof.analyzers import style

LONG = f"x = '{'a' * 130}'\n"


def found(repo):
    return [(f.path, f.line, f.rule) for f in style.run(repo.job()).findings]


def test_added_lines_are_checked(repo):
    repo.write({"a.py": f"x = 1  # TODO: name it\nif x:\n\tf()\n\tg()\n{LONG}"})
    assert found(repo) == [
        ("a.py", 1, "style/todo"),
        ("a.py", 3, "style/tab-indent"),
        ("a.py", 5, "style/long-line"),
    ]


def test_near_misses(repo):
    repo.commit({"tabs.js": "if (a) {\n\tf()\n}\n", "old.py": f"# TODO: old\n{LONG}"})
    repo.write(
        {
            "tabs.js": "if (a) {\n\tf()\n\tg()\n}\n",
            "old.py": "",
            "a.py": f"# TODO: old\n{LONG}TODO = ' # TODO'\n# https://example.com/{'a' * 130}\n",
            "a.go": "func f() {\n\tg()\n}\n",
            "Makefile": "all:\n\tf\n",
            "a.md": LONG.upper(),
        }
    )
    assert found(repo) == []
