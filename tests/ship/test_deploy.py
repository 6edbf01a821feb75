import pytest

from support.github.routes.ci import Job


@pytest.fixture
def desk(desk):
    desk.on_main({".github/workflows/deploy.yml": "on: workflow_dispatch\n"})
    desk.ci.deployments["deploy.yml"] = Job(slow=2)
    return desk


def test_a_workflow_is_started_and_followed(desk):
    assert "Add --yes" in desk.installed("deploy").text
    ran = desk.run("deploy", "--input", "to=a=b", "--yes")
    assert ran.code == 0 and "Deployed" in ran.text
    assert [call.body["inputs"] for call in desk.calls("dispatches")] == [{"to": "a=b"}]
    assert "Did you mean 'deploy.yml'" in desk.run("deploy", "--workflow", "deploi.yml").text


def test_a_failed_deployment_is_diagnosed_and_not_retried(desk):
    desk.ci.deployments["deploy.yml"] = Job(lambda _: "read ECONNRESET")
    ran = desk.run("deploy", "--yes")
    assert ran.code == 1 and "The network or a server failed" in ran.text
    assert len(desk.calls("POST")) == 1


def test_a_lost_answer_or_a_rerun_starts_no_second_deployment(desk):
    desk.ci.deployments["deploy.yml"] = job = Job(slow=10**9)
    desk.github.fail("dispatches", 502, after=True)
    assert "Gave up" in desk.run("deploy", "--yes", "--timeout", "0.05").text
    job.slow = 0
    assert desk.run("deploy", "--yes").code == 0
    assert len(desk.calls("dispatches")) == 1


def test_a_release_is_published_once(desk):
    desk.ci.deployments["release"] = Job(slow=1)
    ran = desk.run("deploy", "--release", "v1.0", "--yes")
    assert ran.code == 0 and "release passed" in ran.text
    assert desk.remote("rev-parse", "v1.0") == desk.first
    assert "exists already" in desk.run("deploy", "--release", "v1.0", "--yes").text


def test_a_commit_whose_checks_failed_is_deployed_only_on_request(desk):
    desk.ci.jobs["tests"] = Job(lambda _: "Boom")
    assert "tests failed on that commit" in desk.run("deploy", "--yes").text
    assert not desk.calls("dispatches")
    assert desk.run("deploy", "--yes", "--ignore-checks").code == 0


@pytest.mark.parametrize("result", ["Boom", "cancelled"])
def test_checks_that_have_yet_to_end_or_to_start_are_waited_for(desk, result):
    desk.ci.jobs = {"tests": Job(lambda _: result, late=2, slow=5)}
    ran = desk.run("deploy", "--yes")
    assert ran.code == 1 and "Waiting for the checks" in ran.text
    assert not desk.calls("dispatches")


def test_a_deployment_from_a_workflow_does_not_wait_for_itself(desk, monkeypatch):
    desk.ci.start("cd", Job(slow=10**9), desk.first, "main", "push", 777)
    monkeypatch.setenv("GITHUB_RUN_ID", "777")
    assert desk.run("deploy", "--yes").code == 0
