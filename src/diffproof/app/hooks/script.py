"""The shell script that git runs."""

import shlex
import sys
from pathlib import Path

from diffproof.app.hooks import BLOCKED

MARK = "# Written by `diffproof hooks install`; `diffproof hooks uninstall` removes it."
SCRIPT = """\
#!/bin/sh
{mark}
{read}
# The hook that was here before runs first, under its own name and with links to its neighbours.
hooks=$0; hooks=${{hooks%/*}}
kept="$hooks/../{kept}"
if [ -x "$kept/{name}" ]; then
    for file in "$hooks"/* "$hooks"/.[!.]*; do
        link="$kept/${{file##*/}}"
        [ ! -e "$file" ] || [ -e "$link" ] || ln -sf "../hooks/${{file##*/}}" "$link"
    done
    {feed}"$kept/{name}" "$@" || exit
fi
{shortcut}
# A graphical client may have a bare PATH.
program={program}
[ -x "$program" ] || program=$(command -v diffproof) || {{
    echo "diffproof is not installed, so its {name} hook checked nothing." >&2
    exit 0
}}
{feed}"$program" hooks run {arguments} -- "$@"
case $? in
    0) ;;
    {blocked}|130) exit 1 ;;
    *) echo "diffproof failed, so its {name} hook checked nothing." >&2 ;;
esac
"""
READ_REFS = """
refs=$(cat)
feed() { [ -z "$refs" ] || printf '%s\\n' "$refs"; }
"""
HAS_MESSAGE = """
[ -z "$2" ] || exit 0  # There is a message already.
"""


def kept_folder(name: str) -> str:
    """Beside the hooks folder, so that a relative path leads to the same place from both."""
    return f"hooks.before-diffproof.{name}"


def arguments(name: str, mode: str | None) -> str:
    return shlex.join([name, *(["--mode", mode] if mode and name == "pre-commit" else [])])


def script(name: str, mode: str | None) -> str:
    return SCRIPT.format(
        mark=MARK,
        name=name,
        kept=kept_folder(name),
        read=READ_REFS if name == "pre-push" else "",
        feed="feed | " if name == "pre-push" else "",
        shortcut=HAS_MESSAGE if name == "prepare-commit-msg" else "",
        program=shlex.quote(str(_program())),
        arguments=arguments(name, mode),
        blocked=BLOCKED,
    )


def _program() -> Path:
    running = Path(sys.argv[0]).absolute()
    return running if running.name == "diffproof" else Path(sys.executable).with_name("diffproof")
