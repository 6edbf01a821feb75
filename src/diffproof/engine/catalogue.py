"""Lenses: Markdown files that tell a model what to look for."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from diffproof.core.errors import UsageError, unknown_name
from diffproof.core.settings import Settings
from diffproof.workspace.globs import matcher
from diffproof.workspace.policy import Policy
from diffproof.workspace.tree import decode

BUILT_IN = Path(__file__).with_name("lenses")
FOLDER = ".diffproof/lenses"
FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|$)")
MAX_CHARACTERS = 20_000
REMEDY = "A lens is Markdown that says what to look for; YAML between two `---` lines may lead it."


class Options(Struct, frozen=True, kw_only=True):
    name: str = ""  # For readers: the file's name is the lens's.
    description: str = ""
    files: str | tuple[str, ...] = ()  # Gitignore-style globs; none means every file.
    votes: bool = False
    scores: tuple[str, ...] = ()
    similar_code: bool = False


class Lens(Struct, frozen=True, dict=True):
    path: str
    front_matter: str
    text: str
    custom: bool

    @property
    def name(self) -> str:
        return _normal(PurePosixPath(self.path).stem)

    @cached_property
    def options(self) -> Options:
        return _options(self.path, self.front_matter) if self.front_matter else Options()

    def choose(self, paths: Sequence[str]) -> list[str]:
        """The paths that it applies to."""
        globs = self.options.files
        if not globs:
            return list(paths)
        return list(filter(matcher([globs] if isinstance(globs, str) else globs), paths))


def load_lenses(policy: Policy, settings: Settings) -> dict[str, Lens]:
    """Ours, then the repository's, then those of `lens_dir`; a later one replaces its namesake."""
    custom = [(path, policy.text(path)) for path in policy.under(FOLDER) if _is_lens(path)]
    if settings.lens_dir:
        custom += _read_folder(Path(settings.lens_dir).expanduser())
    lenses = [_parse(path, text, custom=False) for path, text in _read_folder(BUILT_IN)]
    lenses += [_parse(path, text, custom=True) for path, text in custom]
    return {lens.name: lens for lens in lenses}


def pick(lenses: dict[str, Lens], names: Sequence[str]) -> list[Lens]:
    for name in names:
        if _normal(name) not in lenses:
            raise unknown_name("lens", name, lenses)
    return [lenses[name] for name in dict.fromkeys(map(_normal, names))]


def _normal(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower())


def _is_lens(path: str) -> bool:
    name = PurePosixPath(path).name.lower()
    return name.endswith(".md") and name != "readme.md" and not name.startswith(".")


def _read_folder(folder: Path) -> list[tuple[str, str | None]]:
    try:
        files = sorted(file for file in folder.iterdir() if _is_lens(file.name))
        return [(str(file), decode(file.read_bytes())) for file in files]
    except OSError as error:
        raise UsageError(
            f"Cannot read lenses from {error.filename}: {error.strerror}.",
            "Point --lens-dir at a folder of Markdown files.",
        ) from error


def _parse(path: str, text: str | None, custom: bool) -> Lens:
    if text is None or "\0" in text:
        raise UsageError(f"The lens {path} is not a UTF-8 text file.", "Save it as one.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"The lens {path} is over {MAX_CHARACTERS:,} characters.", "Split it up.")
    text, front_matter = text.strip(), ""
    if text.startswith("---"):
        if not (front := FRONT_MATTER.match(text)):
            raise UsageError(f"The front matter of {path} has no closing `---`.", REMEDY)
        text, front_matter = text[front.end() :].strip(), front[1]
    if not text:
        raise UsageError(f"The lens {path} has no instructions.", REMEDY)
    lens = Lens(path, front_matter, text, custom)
    if not custom:  # Ours are tested, and checking them would load two libraries each time.
        return lens
    try:
        lens.choose([])
    except ValueError as error:
        raise UsageError(f"{path}: {error}.", "Write `files` globs as in .gitignore.") from error
    return lens


def _options(path: str, front: str) -> Options:
    import yaml

    try:
        # Merged anchors take exponential time to load, and a wrong tag can raise any error.
        if any(isinstance(t, (yaml.AnchorToken, yaml.TagToken)) for t in yaml.scan(front)):
            raise ValueError("a value that starts with `&` or `!` needs quotes")
        given = msgspec.convert(yaml.safe_load(front) or {}, dict[str, object])
        fields = {key.lower(): value for key, value in given.items() if value is not None}
        for key in fields:
            if key not in Options.__struct_fields__:
                raise unknown_name("key", key, Options.__struct_fields__, path)
        options = msgspec.convert(fields, Options)
    except (yaml.YAMLError, msgspec.ValidationError, ValueError, RecursionError) as error:
        raise UsageError(
            f"The front matter of {path} is not valid: {' '.join(str(error).split())}.",
            'Write `key: value` lines, with globs in quotes: `files: ["*.sql"]`.',
        ) from error
    if options.votes and options.scores:
        raise UsageError(f"The lens {path} both votes and scores.", "Make two lenses of it.")
    return options
