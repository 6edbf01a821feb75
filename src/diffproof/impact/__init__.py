"""What a change alters, and the untouched code that depends on it."""
