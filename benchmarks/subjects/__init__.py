"""Each public function that takes a `Bench` is a name for `--only`."""
