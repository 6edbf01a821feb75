"""`diffproof review`"""

from pathlib import Path
from typing import BinaryIO

import click

from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.cli.display import Display, display_options, say
from diffproof.cli.options import FILE, review_options
from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.core.limits import MAX_PATCH_BYTES


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@click.option("--staged", is_flag=True, help="Review what is staged.")
@click.option("--base", metavar="REF", help="Review the commits since the merge base with REF.")
@click.option("--head", metavar="REF", help="With --base: the last commit.  [default: HEAD]")
@click.option("--commit", metavar="REV", help="Review one commit.")
@click.option("--diff", type=click.File("rb"), metavar="FILE|-", help="Review a patch.")
@click.option("--pr", metavar="NUMBER|URL", help="Review a GitHub pull request.")
@click.option("--commit-msg", type=FILE, help="Check a commit message in place of a change.")
@click.option("--post", is_flag=True, help="With --pr: post the review.")
@click.option("--issue", metavar="new|NUMBER", help="Write the review to a GitHub issue.")
@click.option("--list-tools", is_flag=True, help="List the tools and how to get them.")
@review_options
@display_options
def command(
    paths: tuple[str, ...],
    staged: bool,
    base: str | None,
    head: str | None,
    commit: str | None,
    diff: BinaryIO | None,
    pr: str | None,
    commit_msg: Path | None,
    post: bool,
    issue: str | None,
    list_tools: bool,
    options: Options,
    display: Display,
) -> int:
    """Review a change, narrowed to PATH if given.

    By default this is your uncommitted work, untracked files included. On a clean tree it is the
    branch against its merge base with the default branch.

    Exits 0 when the review passes, 1 when it fails or needs a person, 2 on bad input and 3 when
    it is incomplete.
    """
    folder = Path.cwd()
    if list_tools:
        from diffproof.cli.tool_list import show_tools

        return show_tools(folder, options, display.output)
    targets = {"--base": base, "--commit": commit, "--diff": diff, "--pr": pr}
    _check(targets | {"--staged": staged or None, "--commit-msg": commit_msg}, paths, head, post)
    post_to_issue = None
    if issue is not None:
        from diffproof.app.pulls.issues import open_issue

        post_to_issue = click.get_current_context().with_resource(open_issue(folder, issue))
    with display.progress() as progress:
        if pr is not None:
            from diffproof.app.pulls.pull_request import review_pull_request

            result = review_pull_request(folder, pr, options, progress.emit, post=post)
        elif commit_msg:
            from diffproof.app.commits.commit_message import review_message

            result = review_message(folder, commit_msg, options)
        else:
            target = _target(paths, staged, base, head, commit, diff)
            wanted = options if post_to_issue else display.sparing(options)
            result = review(folder, target, wanted, progress.emit)
    code = display.report(result)
    if post_to_issue:
        say(f"Posted to {post_to_issue(result)}", err=True)
    return code


def _check(
    targets: dict[str, object], paths: tuple[str, ...], head: str | None, post: bool
) -> None:
    given = [flag for flag, value in targets.items() if value is not None]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} name different changes.", "Give one of them.")
    if head is not None and given != ["--base"]:
        raise UsageError("--head needs --base.", "To review one commit, use --commit.")
    if post and given != ["--pr"]:
        raise UsageError("--post needs --pr.", "To write to an issue, use --issue.")
    if paths and given in (["--pr"], ["--commit-msg"]):
        raise UsageError(f"What {given[0]} names is reviewed whole.", "Leave out the path.")


def _target(
    paths: tuple[str, ...],
    staged: bool,
    base: str | None,
    head: str | None,
    commit: str | None,
    diff: BinaryIO | None,
) -> Target:
    if base is not None:
        return Target(kind="range", base=base, head="HEAD" if head is None else head, paths=paths)
    if commit is not None:
        return Target(kind="commit", head=commit, paths=paths)
    if diff is not None:
        if diff.isatty():
            say("Reading the patch from standard input; end it with Ctrl-D.", err=True)
        return Target(kind="patch", patch=diff.read(MAX_PATCH_BYTES + 1), paths=paths)
    return Target(kind="staged" if staged else "worktree", paths=paths)
