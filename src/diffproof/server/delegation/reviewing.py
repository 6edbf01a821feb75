"""A review's outside tools, on a runner if one will do it, and otherwise here."""

from typing import Any

from msgspec import Struct

from diffproof.app.delegated.analysis import SHARED_SETTINGS
from diffproof.app.delegated.messages import Analysed, Failed, Order
from diffproof.app.options import Options
from diffproof.app.reviewing.request import Request
from diffproof.core.review import Analysis
from diffproof.github.open_checks import OpenCheck
from diffproof.server import policy
from diffproof.server.delegation import sending
from diffproof.server.delegation.sending import NotSent
from diffproof.server.jobs.turn import Turn


class Outcome(Struct, frozen=True):
    answer: Analysed | None = None  # None leaves the tools to the server.
    notice: str = ""

    def said(self, _: Request) -> Analysis:
        return Analysis(notices=(self.notice,) if self.notice else ())


def analyse(turn: Turn, check: OpenCheck, options: Options, post: bool) -> Outcome:
    """Raises Later while the runner works."""
    with turn.service.store.reading() as db:
        chosen = policy.effective(db, turn.place).runner
    # Where no runner could ever work, that is news only to someone who asked for one.
    if not (chosen.enabled if chosen else sending.obstacle(turn) is None):
        return Outcome()
    operator = options.operator or {}
    if operator.get("tools"):
        own = "The server has tools of its own, which a runner lacks."
        return _locally(own) if chosen else Outcome()
    order = Order(pull=check.pull, settings=_shared(operator), flags=_shared(options.flags))
    result = sending.ask(turn, order, check if post else None)
    if isinstance(result, NotSent):
        return _locally(result.reason) if chosen or result.has_runner else Outcome()
    if isinstance(result.answer, Analysed):
        return Outcome(result.answer, f"Analysed with the runner {result.runner}.")
    if isinstance(result.answer, Failed):
        return _locally(f"The run on {result.runner} failed. {result.answer.reason}")
    return _locally(f"No answer came from {result.runner} in {sending.MINUTES} minutes.")


def _locally(reason: str) -> Outcome:
    return Outcome(notice=f"Analysed on the server. {reason}")


def _shared(values: dict[str, Any]) -> dict[str, Any]:
    return {key: values[key] for key in SHARED_SETTINGS if key in values}
