"""Seeds and names that follow from content, never from the order in which work finishes."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """Hex digest of JSON-like values; the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def derive_seed(*parts: object) -> int:
    """A 31-bit seed, the widest that every model server takes."""
    return int(fingerprint(*parts)[:8], 16) >> 1
