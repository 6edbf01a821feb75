"""The local dashboard's settings, which are the user's own config file."""

from typing import Any

import msgspec

from diffproof.app.models import check_models
from diffproof.app.options import Options
from diffproof.app.setup import configuration, user_config
from diffproof.core.config import Config, Layer, from_text, resolve
from diffproof.server.service import NOT_FOR_JOBS, Service
from diffproof.workspace.folders import config_file


def in_force() -> Config:
    """With the variables that this process was started with."""
    return configuration.load_own(Options())


def in_file() -> dict[str, Any]:
    file = config_file()
    text = configuration.read_file(file) if file.is_file() else ""
    return configuration.parse_toml(text, str(file))


def refresh(service: Service) -> None:
    """The file may have changed since the dashboard started, here or by `diffproof config`."""
    if service.settings.local:
        config = in_force()
        values = msgspec.to_builtins(config.settings)
        # Every key is written, so that a job on another thread never sees one go missing.
        keys = {*service.operator, *config.origins}.difference(NOT_FOR_JOBS)
        service.operator.update({key: values[key] for key in keys})


def save(changes: dict[str, str]) -> None:
    """Nothing is written unless all of it is right. A blank value removes its key."""
    before = in_file()
    kept = {key: value for key, value in before.items() if key not in changes}
    given = {key: from_text(key, text) for key, text in changes.items() if text}
    settings = resolve([Layer("the form", kept | given)]).settings
    configuration.check_names(settings)
    check_models(settings)
    # Setting `model` checks the whole chain, so it goes last.
    for key in sorted(changes, key=lambda key: key == "model"):
        if changes[key]:
            user_config.set_value(key, changes[key])
        elif key in before:
            user_config.unset_value(key)
