from support import chaos
from support.postgres import PROGRAMS, Postgres
from support.repos import need


def test_each_pull_request_gets_one_review_whatever_is_killed(tmp_path, github):
    need(str(PROGRAMS / "postgres"))
    with Postgres() as postgres:  # Its own, since it is restarted.
        pulls, takeovers = chaos.run(tmp_path, github, postgres, 20, patience=120)
    assert chaos.outcomes(pulls) == {chaos.EXACTLY_ONCE: 20}
    assert takeovers
