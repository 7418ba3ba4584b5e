"""Passwords and tokens stay out of pickles, which end up in checkpoints that people share.

An object that is unpickled here, or in a forked child, finds its secret again by its address. In
another process it falls back on the environment.
"""

_known: dict[str, str] = {}


def remember(address: str, secret: str | None) -> None:
    if secret:
        _known[address] = secret


def recall(address: str) -> str | None:
    return _known.get(address)
