"""`diffproof eval`"""

import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.cli.display import say, say_json, say_table
from diffproof.cli.options import FILE, json_option, review_options, stacked
from diffproof.core.errors import UsageError
from diffproof.core.gate import EXIT_CODES
from diffproof.core.wording import some
from diffproof.evals import cases, comparison, measures, mining, presenting, results, runner
from diffproof.render.progress import Bar
from diffproof.store.access import Store, StoreError
from diffproof.workspace.files import SHARED, write_whole
from diffproof.workspace.repository import require_repository

NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

shared_options = stacked(
    click.option("--clones", type=FOLDER, default=".", help="The folder of the cases' clones."),
    click.option(
        "--controls/--no-controls", default=True, help="Add each `omit` case's whole commit."
    ),
    click.option("--judge", metavar="PROVIDER:NAME", help="Match findings by model, not by line."),
    click.option("--jobs", type=click.IntRange(1), metavar="N", default=2, help="Cases at once."),
    click.option("--chart", type=NEW_FILE, help="Write an SVG chart."),
    json_option,
    review_options,
)


class Trial(Struct, frozen=True):
    files: tuple[Path, ...]
    clones: Path
    controls: bool
    judge: str | None
    jobs: int

    def run(self, options: Options) -> results.Run:
        loaded = cases.load(self.files, self.controls)
        with Bar(sys.stderr, sys.stderr.isatty(), "Reviewing", len(loaded)) as bar:
            done = runner.run(
                loaded, self.clones, options, judge=self.judge, jobs=self.jobs, done=bar.advance
            )
        try:
            with closing(Store.local()) as store:
                results.record(done, store)
        except StoreError as error:
            say(f"The dashboard will not show this run. {error}", err=True)
        return done


@click.group()
def command() -> None:
    """Measure review quality on changes with known defects."""


@command.command("run")
@click.argument("files", nargs=-1, required=True, metavar="CASES...", type=FILE)
@click.option("--save", type=NEW_FILE, help="Write the run, for `compare`.")
@shared_options
def run(save: Path | None, chart: Path | None, output: str, options: Options, **how: Any) -> int:
    """Review each case and report the rates. Exits 3 if any review was incomplete."""
    _spare(how["files"], save, chart)
    done = Trial(**how).run(options)
    groups = measures.by_group(done)
    if save:
        results.save(done, save)
    _draw(chart, [(done.label, groups["all"])])
    if output == "json":
        say_json(msgspec.structs.asdict(done) | {"measures": groups})
    else:
        say_table(("", done.label), presenting.side_by_side([(done.label, groups["all"])]))
        say("")
        say_table(*presenting.breakdown(groups))
    return EXIT_CODES["incomplete"] if groups["all"].incomplete else 0


@command.command("compare")
@click.argument("sides", nargs=2, metavar="BEFORE AFTER")
@click.option("--cases", "files", multiple=True, type=FILE, help="Cases, for a mode or a model.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="RATE",
    default=0.0,
    help="How far a rate may slip.",
)
@shared_options
def compare(
    sides: tuple[str, str],
    tolerance: float,
    chart: Path | None,
    output: str,
    options: Options,
    **how: Any,
) -> int:
    """Set two saved runs, modes or models side by side. Exits 1 if AFTER is worse."""
    _spare([*how["files"], *map(Path, sides)], chart)
    first, second = (_side(side, Trial(**how), options) for side in sides)
    result = comparison.compare(first, second, tolerance)
    series = list(zip(result.labels, (result.before, result.after), strict=True))
    _draw(chart, series)
    if output == "json":
        say_json(result)
    else:
        say_table(("", *result.labels), presenting.side_by_side(series))
        for title, ids in {"No longer found": result.lost, "Now found": result.gained}.items():
            if ids:
                say(f"{title}: {some(ids, 10)}")
        worse = "; ".join(result.regressions)
        say(f"Regression: {worse}." if worse else "No regression.")
    return 1 if result.regressions else 0


@command.command("mine")
@click.option(
    "--commits", type=click.IntRange(1), metavar="N", default=200, help="How far back to look."
)
def mine(commits: int) -> None:
    """Print cases made from this repository's history, labelled by its later fixes."""
    for case in mining.mine(require_repository(Path.cwd()), commits):
        say(msgspec.json.encode(case).decode())


def _side(name: str, trial: Trial, options: Options) -> results.Run:
    if Path(name).is_file() or name.endswith(".json"):
        return results.load(Path(name))
    if not trial.files:
        raise UsageError(f"'{name}' is not a saved run.", "To run a mode or model, add --cases.")
    return trial.run(
        replace(options, flags=options.flags | {"model" if ":" in name else "mode": name})
    )


def _spare(inputs: Iterable[Path], *outputs: Path | None) -> None:
    taken = {file.resolve() for file in inputs}
    for file in filter(None, outputs):
        if file.resolve() in taken:
            raise UsageError(f"That would overwrite {file}.", "Name another file.")
        taken.add(file.resolve())


def _draw(file: Path | None, series: presenting.Series) -> None:
    if file:
        write_whole(file, presenting.chart(series).encode(), SHARED)
