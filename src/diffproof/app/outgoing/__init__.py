"""What a push would send: which commits, their review, and pushes that skipped it."""
