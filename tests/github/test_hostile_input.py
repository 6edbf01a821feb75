"""Whatever comes in gives a value or an error that we explain, and does so at once."""

import base64
import copy
import zlib
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from diffproof.core.errors import UsageError
from diffproof.github.client import Client
from diffproof.github.errors import GitHubError, Unavailable
from diffproof.github.host import Host, configured_host, read_reference
from diffproof.github.markers import SummaryMark, read_mark
from diffproof.github.triggers import Command, Trigger, read_command, read_trigger
from support.github.damage import damaged

HOST = Host("https://git.example/api/v3")
LONG = 1_000_000  # An expression that backtracks would take hours over this much.
PULL = {"number": 1, "title": "A", "base": {"sha": "a" * 40}, "head": {"sha": "b" * 40}}
COMMENT = {"id": 7, "body": "/diffproof review", "user": {"login": "maintainer"}}
GROUP = {"base_sha": "a" * 40, "head_sha": "b" * 40, "head_ref": "queue/pr-1-ab"}
EVENTS = {
    "pull_request": {"action": "opened", "pull_request": PULL},
    "issue_comment": {
        "action": "created",
        "comment": COMMENT,
        "issue": {"number": 1, "pull_request": {}},
    },
    "merge_group": {"action": "checks_requested", "merge_group": GROUP},
}
REFUSAL = {"message": "No", "errors": [{"type": "FORBIDDEN", "message": "Never"}, "Nor later"]}
one_server = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


@pytest.fixture
def client(github):
    with Client(Host(github.api), lambda: None, sleep=lambda _: None) as opened:
        yield opened


@given(
    st.sampled_from(["review", "explain ", "dismiss ", ""]),
    joined("3F9a1c", "`", " ", ":", "--", "\r", "\n", "why", "\udcff"),
)
def test_a_command_holds_an_id_and_never_an_option(verb, rest):
    command = read_command(f"/diffproof {verb}{rest}")
    assert bool(command.finding) == (command.name in ("explain", "dismiss"))
    assert set(command.finding) <= set("0123456789abcdef")
    assert not command.reason.startswith("--")


@given(damaged({"scope": "a", "trail": {"head": "b", "sightings": [["c", "d.py", 1, "e", 2]]}}))
def test_a_record_of_another_shape_is_read_whole_or_not_at_all(record):
    with suppress(UnicodeEncodeError):
        mark = read_mark(summary_holding(msgspec.json.encode(record)), SummaryMark)
        assert mark is None or mark.scope == record["scope"]


@pytest.mark.parametrize(
    "data",
    [b'{"x":' + b"[" * LONG, b'{"scope":"' + b"a" * 20 * LONG + b'"}'],
    ids=["deep", "huge"],
)
def test_a_record_past_all_reason_is_no_record(data):
    assert read_mark(summary_holding(data), SummaryMark) is None


def summary_holding(data):
    return f"<!-- diffproof:summary {base64.b64encode(zlib.compress(data)).decode()} -->"


@pytest.mark.parametrize("event", EVENTS)
@given(data=st.data())
def test_a_damaged_event_is_refused_or_can_be_stored(event, data):
    with suppress(UsageError):
        found = read_trigger(event, "a/b", data.draw(damaged(EVENTS[event])), lambda _: True)
        assert msgspec.json.decode(msgspec.json.encode(found), type=type(found)) == found


@pytest.mark.parametrize(
    ("event", "part", "field", "value"),
    [
        ("pull_request", "pull_request", "number", float("inf")),
        ("pull_request", "pull_request", "title", "\ud800"),
        ("issue_comment", "issue", "number", float("inf")),
        ("issue_comment", "comment", "id", None),
    ],
    ids=["endless", "half a character", "endless issue", "no id"],
)
def test_a_field_of_the_wrong_kind_is_refused(event, part, field, value):
    payload = copy.deepcopy(EVENTS[event])
    assert isinstance(read_trigger(event, "a/b", payload, lambda _: True), Trigger)
    payload[part][field] = value
    with pytest.raises(UsageError, match="as GitHub sends it"):
        read_trigger(event, "a/b", payload, lambda _: True)


@given(joined("a", "b.git", "/", "..", "?", "#", "%2e", "@", "\n"), joined("1", "/", "?", "x"))
@example("a/b", "1")
def test_a_url_or_remote_names_one_repository(path, tail):
    names = [HOST.repo_of(f"https://git.example/{path}")]
    with suppress(UsageError):
        names.append(read_reference(HOST, f"https://git.example/{path}/pull/{tail}", None)[0])
    for name in filter(None, names):
        owner, repo = name.split("/")
        assert ".." not in (owner, repo) and not set(name) & set("?#%@\n")


@pytest.mark.parametrize("unit", ["@", "a@", "a/", "a.", " ", ":"])
def test_long_text_is_refused_at_once(unit):
    text = unit * LONG + "?\n-"
    assert HOST.repo_of(text) is None
    assert read_command(f"/diffproof dismiss {text}") == Command("help")
    with pytest.raises(UsageError):
        read_reference(HOST, text, None)


@pytest.mark.parametrize("api", ["http://.", "https://a..b", "https://a:99999", "git.example"])
def test_an_api_url_that_cannot_be_called_is_named(monkeypatch, api):
    monkeypatch.setenv("GITHUB_API_URL", api)
    with pytest.raises(UsageError, match="GITHUB_API_URL"):
        configured_host()


@one_server
@given(joined("<", ">", "{api}/next", "elsewhere", ";", ' rel="next"', ",", "\t", "%"))
@example('<{api}/ne\txt>; rel="next"')
def test_a_link_leads_to_the_same_github_or_nowhere(github, client, link):
    github.recover()
    github.fail("first", 200, [1], {"Link": link.format(api=github.api)})
    github.fail("", 200, [2])
    with suppress(GitHubError):
        assert list(client.pages("/first")) in ([1], [1, 2])


@one_server
@given(st.sampled_from([200, 403, 422]), damaged(REFUSAL))
@example(422, {"message": 1, "errors": 1.5})
@example(422, {"errors": [1.5]})
@example(200, None)
@example(200, {"errors": 1})
@example(200, {"errors": {"a": 1}})
@example(200, {"errors": ["text"]})
@example(200, {"errors": [{"type": {}}]})
@example(200, {"errors": [{"message": None}]})
@example(200, {"errors": [{"message": {"a": 1}}]})
@example(200, {"message": "No data"})
def test_a_refusal_of_any_shape_is_an_error_of_ours(github, client, status, body):
    github.recover()
    github.fail("graphql", status, body, times=3)
    with pytest.raises(GitHubError):
        client.graphql("query { __typename }")


def test_a_page_in_place_of_a_token_is_named(github, client):
    github.fail("login", 200, b"<html>Sign in to the proxy</html>")
    with pytest.raises(GitHubError, match="did not answer as GitHub"):
        client.oauth("/login/device/code")


def test_a_failure_within_graphql_is_tried_again_only_for_a_query(github, client):
    github.fail("graphql", 200, {"errors": [{"message": "Something went wrong"}]}, times=9)
    for text, calls in (("mutation { a }", 1), ("query { a }", 4)):
        with pytest.raises(Unavailable):
            client.graphql(text)
        assert len(github.calls) == calls
