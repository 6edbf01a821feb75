import time

import pytest
from jsonschema import ValidationError

from diffproof.core.errors import UsageError
from diffproof.github import ci, device_flow, proposals
from diffproof.github.apps import app_token, installation_token
from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError, RateLimited, Unavailable
from diffproof.github.host import Host, read_reference
from support.github import GitHub
from support.github.routes.apps import app_of
from support.github.routes.oauth import CLIENT_ID


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(github, waits):
    token = github.token()
    with Client(Host(github.api), lambda: token, sleep=waits.append) as opened:
        yield opened


def test_every_page_is_read(github, shop, client):
    issue = shop.open_issue()
    for number in range(230):
        issue.comment("someone", str(number))
    bodies = [comment["body"] for comment in client.pages("/repos/acme/shop/issues/1/comments")]
    assert bodies == [str(number) for number in range(230)]
    assert len(github.calls) == 3


@pytest.mark.parametrize(
    ("status", "message", "headers", "wait"),
    [
        (403, "You have exceeded a secondary rate limit", {"Retry-After": 7}, 7),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (429, "Too many requests", {}, 60),
    ],
)
def test_a_secondary_rate_limit_is_waited_out(
    github, client, waits, status, message, headers, wait
):
    github.fail("/user", status, message, headers)
    assert client.get("/user")["login"] == "maintainer"
    assert waits == [wait]


@pytest.mark.parametrize(
    ("error", "headers", "wait"),
    [
        ({"message": "You have exceeded a secondary rate limit."}, {"Retry-After": 7}, 7),
        ({"type": "RATE_LIMITED"}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}, 1),
    ],
)
def test_graphql_gives_its_rate_limits_with_status_200(github, client, waits, error, headers, wait):
    github.fail("graphql", 200, {"errors": [error]}, headers)
    assert client.graphql("query { __typename }") == {"__typename": "Query"}
    assert waits == [wait]


def test_a_write_that_speaks_of_a_rate_limit_is_sent_once(github, client):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}
    github.fail("issues", 201, {"title": '"RATE_LIMIT" is unused'}, spent, times=3)
    client.write("POST", "/repos/acme/shop/issues")
    assert len(github.calls) == 1


def test_a_workflow_starts_on_a_server_that_cannot_name_the_run(github, shop, client):
    shop.push({".github/workflows/deploy.yml": "on: workflow_dispatch\n"})
    github.fail(
        "dispatches", 422, 'Invalid request.\n\n"return_run_details" is not a permitted key.'
    )
    assert ci.dispatch(client, shop.name, "deploy.yml", "main", {}) is None
    assert [run.body for run in github.state["dispatched"]] == [{"ref": "main"}]


@pytest.mark.parametrize("method", ["squash", "merge", "rebase"])
def test_a_merge_is_of_a_kind_that_the_repository_allows(github, shop, client, method):
    pull, shop.merge_methods = shop.open_pull({"a": ""}), {method}
    proposals.merge(client, proposals.get(client, shop.name, pull.number), pull.head)
    assert pull.merged and github.calls[-1].body["merge_method"] == method


def test_retries_are_bounded(github, client):
    github.fail("/user", 429, headers={"Retry-After": 1}, times=99)
    with pytest.raises(RateLimited):
        client.get("/user")
    assert len(github.calls) == 3


def test_a_long_wait_is_left_to_the_caller(github, client, waits):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    github.fail("/user", 403, "API rate limit exceeded", spent)
    with pytest.raises(RateLimited) as raised:
        client.get("/user")
    assert 2900 < raised.value.seconds < 3002
    assert waits == []


def test_a_plain_refusal_is_not_retried(github, client):
    with pytest.raises(Denied, match="404"):
        client.get("/repos/acme/none/pulls/1")
    assert len(github.calls) == 1


def test_a_read_is_retried_and_a_write_is_not(github, shop, client):
    github.fail("GET /user", 502)
    assert client.get("/user")
    github.fail("POST", 502, after=True)
    with pytest.raises(Unavailable):
        client.write("POST", "/repos/acme/shop/issues", {"title": "One"})
    assert len(shop.issues) == 1


def test_a_silent_server_times_out(github, waits):
    client = Client(Host(github.api), lambda: None, timeout=0.05, sleep=waits.append)
    with github.lock, client, pytest.raises(Unavailable, match="Timeout"):
        client.get("/user")


def test_the_token_does_not_follow_a_redirect_or_a_link(github, client, tmp_path):
    with GitHub(tmp_path / "other") as other:
        github.fail("/user", 302, headers={"Location": f"{other.api}/user"})
        with pytest.raises(GitHubError, match="401"):
            client.get("/user")
        github.fail("/comments", 200, headers={"Link": f'<{other.api}/user>; rel="next"'})
        with pytest.raises(GitHubError, match="did not follow"):
            list(client.pages("/repos/acme/shop/issues/1/comments"))
        assert [call.headers["Authorization"] for call in other.calls] == [None]


def test_the_stand_in_holds_calls_to_githubs_description(tmp_path):
    with (
        pytest.raises(ValidationError, match="'title' is a required"),
        GitHub(tmp_path) as strict,
        Client(Host(strict.api), strict.token) as client,
        pytest.raises(GitHubError),
    ):
        client.write("POST", "/repos/acme/shop/issues", {"body": "No title."})


def test_an_installation_token_is_narrowed_kept_and_renewed(github, shop):
    app, host = app_of(github), Host(github.api)
    other = github.create_repo("acme/other", {"a": ""})
    other.open_issue()
    installation = app.install(shop, other)
    with Client(host, app_token(app.id, app.private_key.replace("\n", "\\n"))) as as_app:
        token = installation_token(as_app, installation, ["shop"])
        assert token() == token()
        with Client(host, token) as client, pytest.raises(Denied):
            client.get("/repos/acme/other/issues/1/comments")
        app.token_life = 200
        expiring = installation_token(as_app, installation)
        assert expiring() != expiring()


def test_a_broken_private_key_is_named():
    with pytest.raises(UsageError, match="PEM"):
        app_token("1", "not a key")


def test_the_device_flow_slows_down_when_told(github, client, waits):
    github.state["device_errors"] = ["authorization_pending", "slow_down"]
    shown = []
    token = device_flow.sign_in(client, CLIENT_ID, lambda *words: shown.extend(words))
    assert token in github.tokens
    assert waits == [0, 0, 5]
    assert "ABCD-1234" in shown
    github.state["device_errors"] = ["access_denied"]
    with pytest.raises(UsageError, match="access_denied"):
        device_flow.sign_in(client, CLIENT_ID, lambda *_: None)


@pytest.mark.parametrize(
    ("api", "web", "graphql"),
    [
        ("https://api.github.com", "https://github.com", "https://api.github.com/graphql"),
        ("https://git.example/api/v3", "https://git.example", "https://git.example/api/graphql"),
        ("https://api.a.ghe.com", "https://a.ghe.com", "https://api.a.ghe.com/graphql"),
    ],
)
def test_each_kind_of_host(api, web, graphql):
    assert (Host(api).web, Host(api).graphql) == (web, graphql)


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        ("git@git.example:acme/shop.js.git", "acme/shop.js"),
        ("ssh://git@git.example:2222/acme/shop", "acme/shop"),
        ("https://me:word@Git.Example/acme/shop.git/", "acme/shop"),
        ("https://git.example.org/acme/shop", None),
        ("https://git.example/acme/..", None),
        ("/srv/git.example/acme/shop", None),
    ],
)
def test_remotes(url, repo):
    assert Host("https://git.example/api/v3").repo_of(url) == repo


@pytest.mark.parametrize("tail", ["", "/", "/files?w=1", "#issuecomment-1", " \n"])
def test_urls_as_people_paste_them(tail):
    host = Host("https://git.example/api/v3")
    url = f"https://git.example/acme/shop/pull/12{tail}"
    assert read_reference(host, url, None) == ("acme/shop", 12)
