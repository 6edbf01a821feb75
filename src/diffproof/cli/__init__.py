"""The command line: parse input, call the app, render."""
