"""Fetch the photos that a table gives as addresses.

Each is kept in the cache until its import is stored, so an interrupted or corrected import does
not fetch it again.
"""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from pathlib import Path

from garmrec import workspace
from garmrec.catalog import photos, web
from garmrec.errors import PhotoError
from garmrec.progress import Progress
from garmrec.workspace import atomic
lazy from garmrec.vision import decode

WORKERS = 8
#: The most that one photo may take, however steadily it trickles in.
MAX_SECONDS = 120
#: A server that fails for this many photos in a row is down, and is not asked for the rest.
GIVE_UP_AFTER = 40
_KEEP_SECONDS = 7 * 24 * 3600


def fetch(urls: Collection[str], *, trusted: bool, progress: Progress) -> dict[str, Path | str]:
    """For each address, the file that holds its photo, or the reason why there is none.

    Args:
        urls: The addresses, each once.
        trusted: Whether they may be private.
        progress: Is told how many are done.
    """
    found: dict[str, Path | str] = {}
    with closing(web.Client()) as client:
        fetcher, pool = _Fetcher(client, trusted), ThreadPoolExecutor(WORKERS)
        try:
            pending = {pool.submit(fetcher.photo, url): url for url in urls}
            for future in as_completed(pending):
                found[pending[future]] = future.result()
                progress("Fetching photos", len(found), len(urls))
        finally:
            fetcher.stopped.set()
            pool.shutdown(cancel_futures=True)
    return found


class _Fetcher:
    def __init__(self, client: web.Client, trusted: bool) -> None:
        self._client, self._trusted = client, trusted
        self._folder = _cache()
        self._failures_in_a_row: Counter[str] = Counter()
        # Waiting for servers is done in parallel, but only so many photos fit in memory decoded.
        self._decoding = threading.Semaphore(2)
        self.stopped = threading.Event()

    def photo(self, url: str) -> Path | str:
        # What a local file may fetch must not reach a public feed through the cache.
        path = self._folder / hashlib.sha256(f"{self._trusted} {url}".encode()).hexdigest()[:32]
        if path.exists():
            return path
        server = url.split("/")[2]
        if self._failures_in_a_row[server] >= GIVE_UP_AFTER:
            return "The server kept failing, so it was not asked for this photo."
        try:
            data = web.attempts()(self._download, url)
            self._failures_in_a_row[server] = 0
            with self._decoding:
                atomic.write_bytes(path, photos.prepare(data).photo)
        except (web.WebError, PhotoError) as error:
            self._failures_in_a_row[server] += isinstance(error, web.PassingError)
            return str(error)
        return path

    def _download(self, url: str) -> bytes:
        too_large = PhotoError(f"The file is larger than {decode.MAX_BYTES // 1024**2} MB.")
        data, deadline = bytearray(), time.monotonic() + MAX_SECONDS
        self._check_time(deadline)
        with self._client.get(url, trusted=self._trusted) as reply:
            length = reply.response.headers.get("content-length", "")
            if length.isdecimal() and int(length) > decode.MAX_BYTES:
                raise too_large
            for chunk in reply.response.iter_bytes():
                data += chunk
                if len(data) > decode.MAX_BYTES:
                    raise too_large
                self._check_time(deadline)
        return bytes(data)

    def _check_time(self, deadline: float) -> None:
        if self.stopped.is_set() or time.monotonic() > deadline:
            raise web.WebError(f"The photo did not arrive within {MAX_SECONDS} seconds.")


def _cache() -> Path:
    """The folder of fetched photos, without those of imports that were given up long ago."""
    folder = workspace.folder("cache", "fetched")
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                path.unlink()
    return folder
