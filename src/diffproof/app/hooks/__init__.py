"""Git hooks: putting them in place, and what git tells them."""

HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "pre-push")
# A hook's exit code for a refusal. Python exits 1 when an installation is broken.
BLOCKED = 10
# The ids that `diffproof push` has dealt with, or "*", so that pre-push does not review them again.
SETTLED = "_DIFFPROOF_SETTLED"
