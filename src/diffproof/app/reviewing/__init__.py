"""The steps of `app/review.py`, from the request to what is kept of the result."""
