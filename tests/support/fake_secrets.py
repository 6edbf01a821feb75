"""Secrets that look real, made at run time so that none is in the repository."""

import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def private_key(seed=0):
    lines = [f"MII{noise(61)}", *(noise(64, seed=f"{seed} {n}") for n in range(5)), "Zq3x9A=="]
    marker = "-----{} RSA PRIVATE" + " KEY-----"
    return "\n".join([marker.format("BEGIN"), *lines, marker.format("END")])
