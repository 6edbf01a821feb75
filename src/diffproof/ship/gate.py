"""Nothing is pushed or merged unless the whole branch, at that commit, passed its review."""

from msgspec.structs import replace

from diffproof import __version__
from diffproof.app.outgoing.commits import Push, Update
from diffproof.app.outgoing.review import review_push
from diffproof.core.gate import EXIT_CODES
from diffproof.ship import state
from diffproof.ship.errors import Stopped
from diffproof.ship.session import Session

REMEMBERED = 200


def require_pass(session: Session, base: str, commit: str, outcome: str, own: bool = True) -> None:
    """`base` is a branch of the remote. `outcome` is what a failure leaves undone."""
    if _key(session, base, commit) in _passed(session):
        return
    # As if for a remote that has the base alone: what was pushed by other means counts too.
    update = Update(commit, commit, f"refs/heads/{base}", session.git.tracked(base) or "")
    push = Push(f"{session.git.remote}/{base}", session.git.remote, (update,))
    session.say(f"Reviewing the change against {base}.")
    options = session.options
    if not own:  # The user's trust in their checkout does not cover what others pushed.
        options = replace(options, flags=options.flags | {"trusted": []})
    for review in review_push(session.root, push, options):
        if review.findings or EXIT_CODES[review.status]:
            session.user.show(review)
        if code := EXIT_CODES[review.status]:
            problem = f"The review ended as {review.status}: {'; '.join(review.reasons)}. {outcome}"
            raise Stopped(problem, "Deal with its report, then run the command again.", code)
        session.say(f"Review {review.status} in mode {review.mode}, score {review.score:g}.")
    remember(session, base, commit)


def remember(session: Session, base: str, commit: str) -> None:
    keys = [*_passed(session), _key(session, base, commit)]
    state.save(session.folder / "passed.json", keys[-REMEMBERED:])


def _passed(session: Session) -> list[str]:
    return state.load(session.folder / "passed.json", list[str]) or []


def _key(session: Session, base: str, commit: str) -> str:
    """What a review depends on. Dates are left out, so a rerun's commit is known again."""
    git, ref = session.git, session.git.tracking_ref(base)
    history = git.repository.git("log", "--no-show-signature", "--format=%T%B", f"{ref}..{commit}")
    return state.key(git.read("merge-base", ref, commit), history, session.settings, __version__)
