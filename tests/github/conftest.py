from support.github.fixtures import github, shop  # noqa: F401
