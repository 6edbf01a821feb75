"""Every mode through the command line, against a scripted model."""

import pytest

from diffproof.engine.recipes import RECIPES
from support.model_answers import (
    REGRESSION,
    SHOP,
    by_stage,
    finding,
    lens,
    marks,
    report,
    ruling,
    rulings,
    stage,
)
from support.model_server import Call, Failure, ModelServer

MODEL_MODES = [mode for mode, steps in RECIPES.items() if steps]
UNDEFINED = {"shop/tax.py": "def tax(price):\n    return price * RATE\n"}


@pytest.fixture
def run(repo, home):
    repo.commit(SHOP)
    repo.write(REGRESSION)
    config = home / ".config/diffproof/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(
        '[roles.local]\nmodel = "openai:small"\n[roles.judge]\nmodel = "openai:other"\n'
    )

    def run(mode, script, *args):
        with ModelServer(script) as server:
            model = ["--model", "openai:test", "--base-url", server.url]
            return repo.review("--mode", mode, *model, *args), server.requests

    return run


def vote(decision, confidence=0.8):
    return {"reason": f"I {decision}.", "decision": decision, "confidence": confidence}


def from_model(result):
    return [found for found in result["findings"] if found["rule"].startswith("model/")]


@pytest.mark.parametrize(
    ("mode", "lenses", "challenges", "confidence"),
    [
        ("simple", ["general"], 0, 0.6),
        ("verified", ["general"], 1, 0.8),
        ("fan-out", ["security", "typing", "performance", "error-handling"], 0, 0.6),
        ("workflow", ["scope", "standards", "error-handling", "security", "performance"], 1, 0.8),
        ("consensus", ["advocate", "critic", "observer"], 0, 0.6),
        ("debate", ["style", "logic", "security"], 3, 0.8),
        ("agentic", ["security", "correctness", "style"], 1, 0.8),
        ("escalate", ["general"], 0, 0.6),
    ],
)
def test_each_mode_reports_the_defect_once(run, mode, lenses, challenges, confidence):
    found = report(finding(), vote=vote("reject"))
    result, requests = run(mode, by_stage(find=found, challenge=rulings(ruling()), judge=marks(1)))
    (only,) = from_model(result)
    assert (result["status"], result["exit"], result["gaps"]) == ("failed", 1, [])
    assert (only["line"], only["sources"], only["confidence"]) == (4, lenses, confidence)
    assert [stage(request) for request in requests].count("challenge") == challenges
    assert result["deliberation"]["summary"] == "Changes the discount."


@pytest.mark.parametrize("mode", MODEL_MODES)
def test_a_clean_change_passes_with_no_challenge(run, mode):
    result, _ = run(mode, by_stage(find=report(vote=vote("approve")), judge=marks(1)))
    assert (result["status"], result["exit"]) == ("passed", 0)


@pytest.mark.parametrize("mode", MODEL_MODES)
def test_a_failing_model_is_never_a_pass(run, mode):
    result, _ = run(mode, lambda _: Failure(401, "Bad key."))
    assert (result["status"], result["exit"]) == ("incomplete", 3)
    assert {tuple(gap["paths"]) for gap in result["gaps"] if gap["paths"]} == {("shop/prices.py",)}
    assert all(gap["remedy"] for gap in result["gaps"])


def test_the_tools_findings_survive_an_outage(run, repo):
    repo.write(UNDEFINED)
    result, _ = run("verified", lambda _: Failure(401))
    assert result["status"] == "failed"
    assert ("shop/tax.py", "high") in [(f["path"], f["severity"]) for f in result["findings"]]


def test_one_failed_lens_is_named_and_the_others_are_kept(run):
    def script(request):
        return Failure(400) if lens(request) == "typing" else report(finding(severity="medium"))

    result, _ = run("fan-out", script)
    assert (result["status"], len(from_model(result))) == ("incomplete", 1)
    assert [gap["what"] for gap in result["gaps"]] == ["the typing lens"]


def test_lenses_replace_those_of_fan_out_and_add_to_other_modes(run):
    _, chosen = run("fan-out", lambda _: report(), "--lenses", "correctness,security")
    _, added = run("verified", lambda _: report(), "--lenses", "test-gap")
    assert sorted(map(lens, chosen)) == ["correctness", "security"]
    assert sorted(map(lens, added)) == ["general", "test-gap"]
    assert chosen[0].messages[:-1] == chosen[1].messages[:-1]


def test_an_unknown_lens_is_a_usage_error(repo):
    repo.write(SHOP)
    with ModelServer(lambda _: report()) as server:
        model = ["--model", "openai:test", "--base-url", server.url]
        done = repo.run("review", "--mode", "fan-out", "--lenses", "securty", *model)
    assert (done.returncode, server.requests) == (2, [])
    assert "Did you mean 'security'?" in done.stderr


def test_the_checklist_gives_scores(run):
    scores = [{"name": "SOLID", "score": 0.9}, {"name": "boundary conditions", "score": 0.4}]
    result, _ = run("fan-out", lambda _: report(scores=scores), "--lenses", "checklist")
    (card,) = result["deliberation"]["checklists"]
    assert card["scores"] == {"solid": 0.9, "boundary conditions": 0.4}


@pytest.mark.parametrize(
    ("advocate", "critic", "status"),
    [(0.9, 0.3, "passed"), (0.5, 0.5, "needs_human"), (0.2, 0.9, "failed")],
)
def test_votes_are_weighed_by_confidence(run, advocate, critic, status):
    votes = {
        "advocate": vote("approve", advocate),
        "critic": vote("reject", critic),
        "observer": vote("abstain"),
    }
    result, _ = run("consensus", lambda request: report(vote=votes[lens(request)]))
    assert result["status"] == status
    assert [cast["lens"] for cast in result["deliberation"]["votes"]] == list(votes)


def test_a_debate_stops_when_nothing_changes_and_shows_what_is_unsettled(run):
    def argue(request):
        return rulings(ruling("keep" if lens(request) == "logic" else "intended"))

    result, requests = run("debate", by_stage(find=report(finding()), challenge=argue))
    said = result["deliberation"]
    assert (len(requests), result["status"], said["confidence"]) == (9, "needs_human", 0.67)
    assert said["disagreements"][0]["positions"]["logic"].startswith("keep")
    assert "F1 style: intended" in requests[-1].text


def test_a_debate_that_keeps_moving_ends_after_three_rounds(run):
    def argue(request):
        keeper = "style" if "round 2" in request.text else "logic"
        return rulings(ruling("keep" if lens(request) == keeper else "hedged"))

    _, requests = run("debate", by_stage(find=report(finding()), challenge=argue))
    assert len(requests) == 3 + 9


def test_agents_can_cite_what_their_tools_showed_them(run, repo):
    repo.stage({"pricing.cfg": "unit = hundredths\n"})
    repo.git("commit", "-qm", "Add units", "pricing.cfg")
    cause = {"path": "shop/prices.py", "line": 4, "quote": "price * percent"}
    broken = finding(path="pricing.cfg", line=9, quote="unit = hundredths", cause=cause)

    def explore(request):
        read = Call("read_file", {"path": "pricing.cfg"})
        return report(broken) if request.tool_results else read

    script = by_stage(find=explore, challenge=rulings(ruling()), judge=marks(0.9))
    result, requests = run("agentic", script)
    assert [(f["path"], f["line"]) for f in from_model(result)] == [("pricing.cfg", 1)]
    assert (requests[-1].model, result["deliberation"]["judge"]["by"]) == ("other", "openai:other")
    assert "No test command is set" in " ".join(result["notices"])


@pytest.mark.parametrize(("verdict", "status"), [("hedged", "passed"), ("keep", "needs_human")])
def test_a_low_score_buys_one_more_challenge(run, verdict, status):
    def challenge(request):
        return rulings(ruling(verdict if "A guess." in request.text else "keep"))

    def judge(request):
        return marks(0.3, "A guess.") if "F1 shop/prices.py" in request.text else marks(1)

    script = by_stage(find=report(finding(severity="medium")), challenge=challenge, judge=judge)
    result, requests = run("agentic", script)
    assert result["status"] == status
    assert [stage(request) for request in requests].count("challenge") == 2


def test_only_risky_files_are_escalated(run, repo):
    login = "import hmac\n\n\ndef _login(a, b):\n    return hmac.compare_digest(a, b)\n"
    repo.write({"shop/auth.py": f"# risk: 0\n{login}"})
    result, (local, cloud) = run("escalate", lambda _: report())
    risky, safe = result["deliberation"]["risks"]
    assert (risky["path"], risky["score"], risky["escalated"]) == ("shop/auth.py", 6, True)
    assert (risky["reasons"], safe["escalated"]) == (["auth (+3)", "crypto (+3)"], False)
    assert (local.model, cloud.model) == ("small", "test")
    assert "price * percent" in local.text and "price * percent" not in cloud.text
    assert result["deliberation"]["tokens_saved"] > 0


def test_escalate_without_a_local_model_is_incomplete(run, home):
    (home / ".config/diffproof/config.toml").unlink()
    result, requests = run("escalate", lambda _: report())
    assert (result["status"], requests) == ("incomplete", [])
    assert "roles.local.model" in result["gaps"][0]["remedy"]


def test_enhance_groups_and_explains_the_tools_findings(run, repo):
    repo.write(UNDEFINED)
    groups = [{"ids": ["T1", "T99"], "title": "Missing constant", "explanation": "Import RATE."}]
    result, (_,) = run("quick", by_stage(enhance={"groups": groups}), "--enhance")
    first = result["findings"][0]
    assert (first["group"], first["severity"]) == ("1. Missing constant", "high")
    assert first["message"].endswith("Import RATE.")
