"""Download one large file, and go on from where an earlier attempt broke off."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from garmrec.catalog import web
from garmrec.catalog.archives import Room
from garmrec.progress import UNKNOWN, Progress


class Origin(NamedTuple):
    """Where a file came from in the end, and whether it may name private addresses."""

    url: str
    trusted: bool


def download(url: str, target: Path, room: Room, progress: Progress) -> Origin:
    """Write what the user's address holds to `target`.

    What `target` has from an earlier call is kept if the server can send the rest of the same file.
    """
    with closing(web.Client()) as client:
        return web.attempts()(_attempt, client, url, target, room, progress)


def _attempt(client: web.Client, url: str, target: Path, room: Room, progress: Progress) -> Origin:
    version_file = target.with_name(f"{target.name}.version")
    version = version_file.read_text(encoding="utf-8") if version_file.exists() else ""
    # Asking for the last byte again keeps the range valid even if the file is whole.
    start = max(0, target.stat().st_size - 1) if version and target.exists() else 0
    headers = {"Range": f"bytes={start}-", "If-Range": version} if start else {}
    with client.get(url, trusted=True, headers=headers) as reply:
        response = reply.response
        if response.status_code != 206:
            start = 0
        elif not response.headers.get("content-range", "").startswith(f"bytes {start}-"):
            version_file.unlink(missing_ok=True)
            raise web.PassingError("The server sent another part of the file than was asked for.")
        length = response.headers.get("content-length", "")
        total = start + int(length) if length.isdecimal() else UNKNOWN
        room.check(total)
        with target.open("ab") as file:
            file.truncate(start)
            if not start:
                version_file.write_text(_version(reply), encoding="utf-8")
            written = start
            for chunk in response.iter_bytes():
                room.check(written + len(chunk))
                written += file.write(chunk)
                progress("Downloading", written, total)
        return Origin(reply.url, reply.trusted)


def _version(reply: web.Reply) -> str:
    """What tells this file from a later one at its address. Without it, nothing is resumed."""
    headers = reply.response.headers
    if "content-encoding" in headers:  # ranges would count the compressed bytes
        return ""
    tag = headers.get("etag", "")
    version = tag if tag and not tag.startswith("W/") else headers.get("last-modified", "")
    return version if version.isascii() else ""
