"""Stored JSON, each file stamped with the version of its format."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any, cast

lazy from pydantic import TypeAdapter

from garmrec.errors import GarmrecError
from garmrec.workspace import migrations
from garmrec.workspace.atomic import patiently, write_bytes

#: Raise this when a stored layout changes, and tell `migrations` how to read the older one.
FORMAT = 3


class DamagedError(GarmrecError):
    """A stored file that is cut off, garbled or gone."""

    def __init__(self, path: Path, remedy: str = "") -> None:
        label = f"{path.parent.name}/{path.name}"
        super().__init__(f"The stored file {label} is damaged. {remedy}".strip())


def write(path: Path, content: dict[str, Any]) -> None:
    """Store a document atomically."""
    text = json.dumps({"format": FORMAT, **content}, ensure_ascii=False, indent=1)
    write_bytes(path, text.encode(errors="backslashreplace"))  # for file names that are not UTF-8


def read(path: Path) -> dict[str, Any]:
    """Load a document, in today's format. A missing file raises FileNotFoundError."""
    label = f"{path.parent.name}/{path.name}"
    try:
        content: dict[str, Any] = json.loads(patiently(path.read_bytes))
        version = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedError(path) from error
    if version > FORMAT:
        raise GarmrecError(
            f"{label} was stored by a newer garmrec (format {version}; this one reads up to "
            f"{FORMAT}). Upgrade garmrec to open it."
        )
    try:
        return migrations.document(path, content, version)
    except (LookupError, TypeError, AttributeError) as error:
        raise DamagedError(path) from error


def as_json(record: Any) -> dict[str, Any]:
    """A dataclass as the content of a document."""
    return _adapter(record.__class__).dump_python(record, mode="json")


def as_record[Record](kind: type[Record], content: dict[str, Any]) -> Record:
    """The other way round. Content of another shape raises ValueError."""
    return _adapter(cast(Any, kind)).validate_python(content)


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)


def digest(*parts: Any) -> str:
    """A short key for a cache entry that depends on these JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
