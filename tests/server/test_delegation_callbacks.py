"""Who may call back, how often, and with what. And the runner's own guards."""

import subprocess
import time

import jwt
import msgspec
import pytest
from msgspec.structs import replace
from opentelemetry import trace
from sqlalchemy import update

from diffproof.action.delegated.parcels import KEY_VARIABLE, Parcels
from diffproof.app.delegated.analysis import run_tools, take_in
from diffproof.app.delegated.messages import MAX_ANSWER_BYTES, Analysed, Order
from diffproof.core.errors import ToolError
from diffproof.core.events import discard
from diffproof.core.finding import Excerpt, Finding
from diffproof.core.redaction import PLACEHOLDER
from diffproof.core.review import Analysis
from diffproof.github.host import Host
from diffproof.github.oidc import issuer_of
from diffproof.github.pulls import Pull, read_pull
from diffproof.server import tasks
from diffproof.server.delegation import sending
from diffproof.server.delegation.policy import CiJob
from diffproof.server.jobs.turn import Later, Turn
from diffproof.store import delegations
from diffproof.store.tenants import Place
from support.github.routes.apps import app_of
from support.github.routes.workflow_runs import dispatched
from support.repos import diffproof, need
from support.runner import JOBS, ROOT, WORKFLOW, add_runner

SERVER = "http://testserver"
PASSED = {"type": "ran", "outcome": "success", "output": ""}


class Sent:
    """A CI job that waits for its run."""

    def __init__(self, client, shop):
        self.client, self.service = client, client.service
        pull = read_pull(shop.name, shop.open_pull({"a.py": ""}, body="Our plans").json())
        self.order = Order(pull=pull, profile="go-test")
        with self.service.store.writing() as db:
            task = tasks.RunCi(pull=pull, job=CiJob(profile="go-test"))
            job = tasks.add(self.service, db, task, Place(1, "shop"))
        self.turn = Turn(self.service, job, trace.INVALID_SPAN)
        with pytest.raises(Later):
            self.result()
        self.run = dispatched(shop.github)[-1]

    def result(self):
        return sending.ask(self.turn, self.order, None)

    def post(self, step, token=None, **body):
        headers = {"Authorization": f"Bearer {token or self.run.identity(SERVER)}"}
        return self.client.post(f"/runner/{step}", headers=headers, **body)


@pytest.fixture
def installed(github, shop):
    app_of(github).install(shop)
    add_runner(shop)


@pytest.fixture
def sent(installed, open_app, shop):
    return Sent(open_app(), shop)


def test_only_the_run_that_was_started_may_call(sent):
    identity = sent.run.identity
    claims = jwt.decode(identity(SERVER), options={"verify_signature": False})
    workflow = claims["workflow_ref"]
    refused = [
        (401, "words"),
        (401, identity(SERVER, key="another")),
        (401, jwt.encode(claims, None, "none", {"kid": "published"})),
        (401, jwt.encode(claims, "k" * 32, "HS256", {"kid": "published"})),
        (401, identity("https://elsewhere.example")),
        (401, identity(SERVER, iss="https://elsewhere.example")),
        (401, identity(SERVER, exp=int(time.time()) - 120)),
        (401, identity(SERVER, run_id=None)),
        (404, identity(SERVER, run_id="7")),
        (404, identity(SERVER, repository_id="7")),
        (403, identity(SERVER, workflow_ref=workflow.replace("heads/main", "heads/topic"))),
        (403, identity(SERVER, workflow_ref=workflow.replace("runner.yml", "other.yml"))),
        (403, identity(SERVER, run_attempt="2")),
        (403, identity(SERVER, repository_visibility="public")),
    ]
    for step in ("claim", "answer"):
        statuses = [sent.post(step, token, json=PASSED).status_code for _, token in refused]
        assert statuses == [status for status, _ in refused]
        assert sent.client.post(f"/runner/{step}").status_code == 401  # An API key is no use.
    assert sent.post("claim", identity(SERVER, sub="anything")).status_code == 200


def test_each_call_is_taken_once_and_in_order(installed, admin, shop):
    sent = Sent(admin, shop)
    assert sent.post("answer", json=PASSED).status_code == 409
    first, second = sent.post("claim"), sent.post("claim")
    assert (first.status_code, second.status_code) == (200, 409)
    assert "Our plans" not in first.text
    assert 650 < first.json()["order"]["deadline"] - time.time() <= 660
    assert sent.post("answer", json=PASSED | {"outcome": "failure"}).status_code == 204
    assert sent.post("answer", json=PASSED).status_code == 409
    assert sent.result().answer.outcome == "failure"


def test_an_answer_is_late_even_before_a_worker_notices(sent):
    sent.post("claim")
    with sent.service.store.writing() as db:
        db.execute(update(delegations.delegations).values(expires=time.time()))
    assert sent.post("answer", json=PASSED).status_code == 410


def test_the_answer_is_checked_and_redacted(sent, github):
    sent.post("claim")
    wrong = [b"", b"[]", b"\xff", b"[" * 100_000, msgspec.json.encode(Analysed(Analysis()))]
    wrong += [msgspec.json.encode(PASSED | {"outcome": "neutral"})]
    assert {sent.post("answer", content=body).status_code for body in wrong} == {422}
    assert sent.post("answer", content=b" " * (MAX_ANSWER_BYTES + 1)).status_code == 413
    assert sent.post("answer", json=PASSED | {"output": f"as {github.token()}"}).status_code == 204
    assert sent.result().answer.output == f"as {PLACEHOLDER}"


def test_a_row_goes_once_its_job_is_over(sent):
    def kept():
        with sent.service.store.writing() as db:
            delegations.forget_ended(db, time.time() + 3600)
            return delegations.find(db, job=sent.turn.job.id)

    assert kept()
    sent.turn.move("done")
    assert not kept()


def test_findings_must_fit_the_servers_own_revisions(repo):
    repo.commit({"a.txt": ""})
    repo.write({"a.txt": "one\n"})
    words = {"rule": "tool/r", "title": "T", "message": "M", "sources": ("tool",)}
    good = Finding(path="a.txt", line=1, end_line=1, severity="high", category="security", **words)
    forged = replace(good, id="chosen", excerpt=Excerpt("a.txt", 1, ("other",)))
    changes = [{"path": "../b"}, {"line": 0}, {"confidence": 9}, {"rule": "model/security"}]
    given = Analysis(findings=(forged, *(replace(good, **change) for change in changes)))
    taken = take_in(Analysed(given), repo.job(), discard)
    assert taken.findings == (good,)
    assert [gap.what for gap in taken.gaps] == ["the runner's analysis"]


def test_a_line_that_a_runners_tool_concealed_stays_concealed(repo, monkeypatch):
    from diffproof.analyzers.outside import check

    def finds_a_secret(job):
        job.workspace.head.conceal("a.txt", 2, 2)
        return Analysis

    base, head = repo.commit({"a.txt": ""}), repo.commit({"a.txt": "one\ntwo\n"})
    with monkeypatch.context() as patch:
        patch.setattr(check, "start", finds_a_secret)
        answer = run_tools(repo.root, Order(pull=Pull(repo="a/b", number=1, base=base, head=head)))
    job = repo.job()
    take_in(answer, job, discard)
    assert job.workspace.head.shown("a.txt") == ["one", PLACEHOLDER]


def test_a_parcel_opens_only_in_its_own_run(tmp_path, monkeypatch):
    def parcels(run, key="a"):
        monkeypatch.setenv(KEY_VARIABLE, key * 64)
        return Parcels(tmp_path, run)

    parcels("1").write("order", b"code")
    assert parcels("1").read("order") == b"code"
    (tmp_path / "answer").write_bytes((tmp_path / "order").read_bytes())
    for run, key, name in [("2", "a", "order"), ("1", "b", "order"), ("1", "a", "answer")]:
        with pytest.raises(ToolError, match="no usable"):
            parcels(run, key).read(name)


@pytest.mark.parametrize(
    ("step", "variables", "problem"),
    [
        ("work", {"ACTIONS_ID_TOKEN_REQUEST_URL": "set"}, "must not run a pull request's code"),
        ("fetch", {}, "DIFFPROOF_SERVER_URL is not set"),
        ("fetch", {"DIFFPROOF_SERVER_URL": "review.invalid"}, "https://HOST"),
    ],
)
def test_a_job_that_is_set_up_wrongly_stops(tmp_path, github, step, variables, problem):
    env = {KEY_VARIABLE: "a" * 64, "GITHUB_RUN_ID": "1"} | variables
    done = diffproof("runner", step, "parcels", cwd=tmp_path, env=env)
    assert done.returncode == 2 and problem in done.stderr


def test_each_github_has_its_issuer():
    apis = ["https://api.github.com", "https://api.acme.ghe.com", "https://git.example/api/v3"]
    assert [issuer_of(Host(api)) for api in apis] == [
        "https://token.actions.githubusercontent.com",
        "https://token.actions.acme.ghe.com",
        "https://git.example/_services/token",
    ]


@pytest.mark.parametrize("argv", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]])
def test_the_workflow_passes_its_linters(argv):
    program = need(str(ROOT / ".tools/bin" / argv[0]))
    done = subprocess.run([program, *argv[1:], WORKFLOW], capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    assert JOBS["work"]["permissions"] == {} and WORKFLOW.name == sending.WORKFLOW
