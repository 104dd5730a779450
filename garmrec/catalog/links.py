"""Which addresses may be fetched or linked to."""

from contextlib import suppress
from urllib.parse import urlsplit


def is_web_address(text: str) -> bool:
    """Whether the text is an http or https address, and nothing else."""
    with suppress(ValueError):
        parts = urlsplit(text)
        plain = text.isprintable() and " " not in text
        return plain and parts.scheme in ("http", "https") and bool(parts.hostname)
    return False
