"""Digests and seeds that are the same in every process."""

import hashlib
import json
from typing import Any


def digest(value: Any, length: int = 16) -> str:
    """A content hash of a JSON value."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def derive_seed(*parts: Any) -> int:
    """A 31-bit seed that depends on all of the parts."""
    return int(digest(parts, 8), 16) >> 1
