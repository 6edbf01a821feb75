"""HTTP routes. Each reads its input and calls a plain function, as a page does."""
