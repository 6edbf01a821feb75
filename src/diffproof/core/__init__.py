"""Types, settings, the gate and redaction. No I/O."""
