"""What `ship` commits, and under which message and branch name."""

import re
import shutil
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from diffproof.core.errors import ModelError
from diffproof.core.redaction import redact
from diffproof.core.wording import some
from diffproof.ship.bench import styled
from diffproof.ship.session import Session


def trial_commit(session: Session, message: str, everything: bool) -> str:
    """The commit that would be made, on no branch. The index and the work tree stay as they are."""
    git, head = session.git, session.git.repository.commit("HEAD")
    tree = trial_tree(session, everything)
    if tree == git.read("rev-parse", "HEAD^{tree}"):
        return head
    return git.run("commit-tree", "--no-gpg-sign", "-p", head, "-m", message or "Trial", tree)


def trial_tree(session: Session, everything: bool) -> str:
    git, index = session.git, session.folder / "index"
    env = {"GIT_INDEX_FILE": str(index)}
    for leftover in (index, index.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    if git.repository.index.exists():
        shutil.copy2(git.repository.index, index)  # Its time tells git which files to read again.
    if everything:
        git.run("add", "--all", env=env)
    tree = git.run("write-tree", env=env)
    index.unlink(missing_ok=True)
    return tree


def drafted(session: Session, paths: Sequence[str]) -> str:
    """A message for what is staged."""
    if session.has_model:
        from diffproof.app.commits.drafting import draft_message

        try:
            if message := draft_message(session.root, session.options):
                return message
        except ModelError as error:
            session.say(f"The model gave no commit message. {error}")
    names = list(dict.fromkeys(PurePosixPath(path).name for path in paths))
    return styled(session, f"Update {some(names, 2)}")


def branch_name(message: str) -> str:
    subject = unicodedata.normalize("NFKD", redact(message).partition("\n")[0].casefold())
    words = re.findall(r"[a-z0-9]+", "".join(c for c in subject if not unicodedata.combining(c)))
    return f"ship/{'-'.join(words[:6])[:50].rstrip('-') or 'change'}"
