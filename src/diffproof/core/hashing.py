"""Fingerprints."""


def sha256(data: bytes) -> str:
    """In hexadecimal."""
    import hashlib  # It loads OpenSSL, which can wait until a review's tools are running.

    return hashlib.sha256(data).hexdigest()
