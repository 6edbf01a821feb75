"""The command line: parse input, call the app, render."""

import gc

# Here, to come before every import: the default collects garbage about 60 times during them.
gc.set_threshold(100_000)
