"""Size limits, set above real use. docs/reviewing.md states them."""

MB = 1024 * 1024

MAX_SOURCE_BYTES = 2 * MB  # A larger file is checked for secrets only.
MAX_READ_BYTES = 20 * MB  # A larger file is not read.
MAX_NESTING = 3000  # Levels of a syntax tree. Searching one takes its size times its depth.
MAX_PATCH_BYTES = 50 * MB
MAX_CONFIG_BYTES = 1 * MB
MAX_CHANGED_FILES = 20_000
