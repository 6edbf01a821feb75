"""The user's folders, where the platform wants them."""

from pathlib import Path

import platformdirs

from diffproof.core.hashing import sha256
from diffproof.workspace.repository import Repository

APP = "diffproof"


def config_file() -> Path:
    return platformdirs.user_config_path(APP) / "config.toml"


def data_folder() -> Path:
    return platformdirs.user_data_path(APP)


def cache_folder(repository: Repository | None) -> Path:
    return platformdirs.user_cache_path(APP) / repository_key(repository)


def repository_key(repository: Repository | None) -> str:
    """A name for what belongs to one repository. Its worktrees share it."""
    return sha256(bytes(repository.common_dir))[:16] if repository else "none"
