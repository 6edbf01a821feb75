"""Size limits, set above real use. docs/reviewing.md states them."""

import re

MB = 1024 * 1024

MAX_SOURCE_BYTES = 2 * MB  # A larger file is checked for secrets only.
MAX_READ_BYTES = 20 * MB  # A larger file is not read.
MAX_NESTING = 3000  # Levels of a syntax tree. Searching one takes its size times its depth.
MAX_PATCH_BYTES = 50 * MB
MAX_CONFIG_BYTES = 1 * MB
MAX_CHANGED_FILES = 20_000
DEEP_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){30}"""


def has_deep_key(toml: str) -> bool:
    """tomllib takes the square of a key's parts, in time and in memory."""
    return toml.count(".") > 1000 and bool(re.search(DEEP_KEY, toml))
