"""What the shipping commands share: their flags, their terminal and their way of ending."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

from diffproof.app.options import Options
from diffproof.cli.display import Display, confirm, say
from diffproof.cli.options import Command, review_options, stacked
from diffproof.core.review import Review
from diffproof.ship.errors import Stopped
from diffproof.ship.session import Pace, Session

PACE = {
    "poll": "Seconds between two looks at GitHub.",
    "grace": "Seconds to wait for a check or run to start.",
    "timeout": "Seconds to wait for checks, a queue or a deployment to end.",
}
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print the plan. Call nothing and change nothing."
)
check_option = click.option(
    "--check", "checks", multiple=True, metavar="NAME", help="A check that must run and pass."
)


class Terminal(Struct, frozen=True):
    yes: bool = False

    def say(self, text: str) -> None:
        say(text)

    def confirm(self, question: str) -> bool:
        return confirm(question, self.yes)

    def show(self, review: Review) -> None:
        Display().report(review)


class Shipping(Struct, frozen=True, kw_only=True):
    options: Options = Options()
    pace: Pace = Pace()
    dry_run: bool = False
    yes: bool = False

    def run(
        self,
        plan: Callable[[Session], Sequence[str]],
        work: Callable[[Session], bool | None],
        *,
        lock: bool = True,
    ) -> int:
        """`work` may return False, for exit code 1."""
        with Session(Path.cwd(), self.options, Terminal(self.yes), self.pace) as session:
            if self.dry_run:
                return say_plan(plan(session))
            name = click.get_current_context().info_name or "ship"
            with session.locked() if lock else nullcontext(), session.logged(name) as log:
                try:
                    return int(work(session) is False)
                except Stopped as stopped:
                    session.note(str(stopped))
                    say(f"Stopped: {stopped.problem}\n{stopped.remedy}".strip(), err=True)
                    say(f"The log of this run is {log}", err=True)
                    return stopped.code


def say_plan(steps: Sequence[str]) -> int:
    say("A dry run, so nothing is changed. The plan:")
    for number, step in enumerate(steps, 1):
        say(f"{number}. {step}")
    return 0


def shipping_options(command: Command) -> Command:
    """Adds the flags of a review and of waiting, and passes them to the command as `shipping`."""

    @wraps(command)
    def with_shipping(options: Options, dry_run: bool, yes: bool = False, **rest: Any) -> Any:
        pace = Pace(**{name: rest.pop(name) for name in PACE})
        return command(
            shipping=Shipping(options=options, pace=pace, dry_run=dry_run, yes=yes), **rest
        )

    waits = (
        click.option(
            f"--{name}",
            type=click.FloatRange(0, 7 * 24 * 3600, min_open=True),
            default=getattr(Pace(), name),
            envvar=f"DIFFPROOF_SHIP_{name.upper()}",
            metavar="SECONDS",
            show_default=True,
            help=text,
        )
        for name, text in PACE.items()
    )
    return stacked(dry_run_option, *waits, review_options)(with_shipping)
