import json

import pytest

from support.model_server import ModelServer


def effective(repo, **options):
    done = repo.run("config", "--output", "json", **options)
    assert done.returncode == 0, done.stderr
    return {key: (item["value"], item["origin"]) for key, item in json.loads(done.stdout).items()}


def test_stronger_layers_win_and_show_their_origin(repo, home):
    for key, value in {"min_score": "1", "level": "soft", "judge_threshold": "0.1"}.items():
        assert repo.run("config", "set", key, value).returncode == 0
    repo.write({".diffproof.toml": 'min_score = 2\nlevel = "strict"\n'})
    settings = effective(repo, env={"DIFFPROOF_MIN_SCORE": "3"})
    assert settings["min_score"] == (3, "DIFFPROOF_MIN_SCORE")
    assert settings["level"] == ("strict", ".diffproof.toml")
    assert settings["judge_threshold"] == (0.1, str(home / ".config/diffproof/config.toml"))
    assert settings["budget_usd"] == (0.5, "default")


@pytest.mark.parametrize(
    "files",
    [
        {".diffproof.toml": '\ufeff\r\nfail_on = ["Critical"]\r\n'},
        {".diffproof.toml": 'fail_on = "critical"'},
        {".diffproof.toml": '[tool.diffproof]\nfail_on = ["critical"]\n'},
        {"pyproject.toml": '[project]\nname = "x"\n[tool.diffproof]\nfail_on = ["critical"]\n'},
    ],
)
def test_config_as_people_write_it(repo, files):
    repo.write(files)
    assert effective(repo)["fail_on"][0] == ["critical"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ignor = []", ["'ignor'", "Did you mean 'ignore'?"]),
        ("[tests]\ncomand = 'x'", ["'comand'", "Did you mean 'command'?"]),
        ("[roles.judge]\nmodle = 'x'", ["'modle'", "Did you mean 'model'?"]),
        ("fail_on = ['hihg']", ["Did you mean 'high'?"]),
        ("mode = 'verifed'", ["Did you mean 'verified'?"]),
        ("disabled_tools = ['secret']", ["Did you mean 'secrets'?"]),
        ("min_score = 11", ["min_score", "<= 10"]),
        ("budget_usd = nan", ["budget_usd"]),
        ("ignore = [", ["not valid TOML"]),
        ("a = " + "[" * 5000, ["not valid TOML"]),
        ("level = 'soft'".encode("utf-16"), ["Save it as UTF-8"]),
    ],
    ids=range(11),
)
def test_bad_config_names_the_cause(repo, text, words):
    repo.write({".diffproof.toml": text})
    done = repo.run("review")
    assert (done.returncode, done.stdout) == (2, "")
    assert all(word in done.stderr for word in words), done.stderr


def test_a_repository_cannot_choose_a_model_or_raise_a_cap(repo):
    with ModelServer(lambda request: "") as server:
        text = f'model = "openai:x"\nbase_url = "{server.url}"\nbudget_usd = 9\ntoken_cap = 5\n'
        repo.write({".diffproof.toml": text + "[tests]\nsetup = 'x'\ncommand = 'y {target}'\n"})
        report = repo.review()
    assert (report["mode"], server.requests) == ("quick", [])
    assert sum("cannot" in notice for notice in report["notices"]) == 4
    settings = effective(repo)
    assert (settings["budget_usd"][0], settings["token_cap"][0]) == (0.5, 5)
    assert settings["tests"][0]["setup"] is None


def test_only_the_user_can_enable_a_networked_tool(repo):
    repo.write({".diffproof.toml": 'enabled_tools = ["osv-scanner", "bandit"]\n'})
    assert effective(repo)["enabled_tools"][0] == ["bandit"]
    repo.run("config", "set", "enabled_tools", "osv-scanner")
    assert effective(repo)["enabled_tools"][0] == ["osv-scanner", "bandit"]


def test_a_misspelt_variable_is_pointed_out(repo):
    report = repo.review("--quick", env={"DIFFPROOF_LEVL": "x", "DIFFPROOF_API_KEYS": "x"})
    assert report["notices"] == ["DIFFPROOF_LEVL is not a setting. Did you mean DIFFPROOF_LEVEL?"]


def test_a_key_alone_turns_no_model_on(repo):
    repo.write({"a.py": "x = 1\n", ".env": "DIFFPROOF_LEVEL=bad\n"})
    report = repo.review(env={"OPENAI_API_KEY": "x", "ANTHROPIC_API_KEY": "x"})
    assert report["mode"] == "quick"
    assert any("config set model" in notice for notice in report["notices"])


def test_a_server_stays_with_the_provider_that_it_was_named_for(repo):
    repo.run("config", "set", "model", "openai:x")
    repo.run("config", "set", "base_url", "http://127.0.0.1:1/v1")
    assert effective(repo, env={"DIFFPROOF_MODEL": "openai:y"})["base_url"][0]
    assert not effective(repo, env={"DIFFPROOF_MODEL": "anthropic:y"})["base_url"][0]


def test_set_keeps_comments_and_refuses_bad_values(repo, home):
    file = home / ".config/diffproof/config.toml"
    file.parent.mkdir(parents=True)
    file.write_text("# mine\nlevel = 'soft'\n")
    repo.run("config", "set", "models.openai:gpt-4.1.window", "64000")
    repo.run("config", "set", "ignore", "docs/,*.svg")
    repo.run("config", "unset", "level")
    before = file.read_text()
    for key, value in [("min_score", "many"), ("model", "nobody:x"), ("roles.judge.efort", "low")]:
        assert repo.run("config", "set", key, value).returncode == 2
    assert file.read_text() == before
    assert before.startswith("# mine")
    settings = effective(repo)
    assert settings["models"][0]["openai:gpt-4.1"]["window"] == 64000
    assert (settings["ignore"][0], settings["level"][0]) == (["docs/", "*.svg"], "normal")


def test_an_env_file_is_read_when_asked(repo):
    repo.write({"vars": '\ufeff# comment\r\nexport DIFFPROOF_LEVEL="strict"\r\n'})
    assert repo.run("--env-file", "vars", "config", "get", "level").stdout == "strict\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("min_score = " + "9" * 5000, "not valid TOML"),
        ("ignore = " + "[" * 100_000, "not valid TOML"),
        ("a." * 400_000 + "a = 1", "over 30 parts"),
        ("a = {" + "'=' . " * 100_000 + "a = 1}", "over 30 parts"),
    ],
    ids=["number", "list", "key", "quoted key"],
)
def test_absurd_toml_is_refused(repo, text, said):
    repo.write({".diffproof.toml": text})
    done = repo.run("config")
    assert done.returncode == 2 and said in done.stderr


def test_a_named_file_is_read_by_get_and_not_passed_over_by_set(repo):
    repo.write({"other.toml": 'level = "strict"'})
    assert repo.run("config", "--config", "other.toml", "get", "level").stdout == "strict\n"
    assert repo.run("config", "--config", "other.toml", "set", "level", "soft").returncode == 2
