"""Find the photos that a table's cells name: files inside the source, or addresses to fetch."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import urljoin

from garmrec.catalog.draft import Draft
from garmrec.catalog.importers.options import Options, folders
from garmrec.errors import GarmrecError
lazy from garmrec.catalog import web_photos

#: A source is searched for a misplaced photo among this many files, so that a table which lies in
#: a home folder does not cause a walk of the whole disk.
_MAX_SEARCHED = 500_000
ZIP_KEEPS_FOLDERS = "Give the table and the photos as a zip, which keeps their folders."
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


class PhotoCells:
    """Making it fetches all the addresses among the cells."""

    def __init__(self, draft: Draft, options: Options, cells: list[str]) -> None:
        self._draft, self._base, self._cells = draft, options.source.url, cells
        self._listing = cache(_listing)
        self._fetched: dict[str, Path | str] = {}
        if urls := dict.fromkeys(filter(None, map(self._address, cells))):
            trusted = options.source.trusted
            self._fetched = web_photos.fetch(urls, trusted=trusted, progress=options.progress)
            draft.fetched += [path for path in self._fetched.values() if isinstance(path, Path)]

    def photo(self, cell: str, item_id: str) -> str | Path | None:
        """What `Item.photo` takes. None, with the item reported, if fetching failed."""
        url = self._address(cell)
        if not url:
            return self._path(cell) if cell else ""
        fetched = self._fetched[url]
        if isinstance(fetched, Path):
            return fetched
        self._draft.report.skip(f"items with an unusable photo: {fetched}", item_id)
        return None

    def _address(self, cell: str) -> str:
        if _ADDRESS.match(cell):
            return cell
        try:
            joined = urljoin(self._base, cell) if self._base and cell else ""
        except ValueError:
            return ""
        return joined if _ADDRESS.match(joined) else ""

    def _path(self, cell: str) -> str:
        """The file that a cell names, in whatever letter case and with either kind of slash.

        A shop names photos from a folder of its own, as in /m/h/x.jpg. Such a path is found
        wherever it ends a file's path inside the source.
        """
        anchor = Path(cell).anchor if Path(cell).is_absolute() else ""
        parts = re.split(r"[\\/]", cell[len(anchor) :])
        path = self._draft.root / anchor
        for part in parts:
            exists = os.path.lexists(path / part)
            path /= part if exists else self._listing(path).get(_folded(part), part)
        if path.is_relative_to(self._draft.root) and os.path.lexists(path):
            return str(path)
        ending = _folded(f"{os.sep}{Path(*parts)}")
        namesakes = self._files_by_ending.get(_folded(str(Path(*parts[-2:]))), [])
        found = [file for file in namesakes if _folded(file).endswith(ending)]
        # Shops keep reduced copies deeper down. Equally deep files cannot be told apart.
        depths = [file.count(os.sep) for file in found]
        if found and depths.count(min(depths)) == 1:
            return found[depths.index(min(depths))]
        if os.path.lexists(path):
            return str(path)
        return str(self._uploaded(parts[-1]) or self._draft.root.joinpath(*parts))

    def _uploaded(self, name: str) -> Path | None:
        """Uploads lose their folders. So in a source without any, a photo goes by its name."""
        found = self._listing(self._draft.root).get(_folded(name))
        if found is None or self._has_folders:
            return None
        if len(paths := self._paths_by_name[_folded(name)]) > 1:
            both = " and ".join(sorted(paths)[:2])
            raise GarmrecError(f"{found} could be either of {both}. {ZIP_KEEPS_FOLDERS}")
        return self._draft.root / found

    @cached_property
    def _has_folders(self) -> bool:
        return any(folders(self._draft.root))

    @cached_property
    def _paths_by_name(self) -> dict[str, set[str]]:
        paths = defaultdict(set)
        for cell in self._cells:
            if not self._address(cell):
                path = PureWindowsPath(_folded(cell))  # it splits at either kind of slash
                paths[path.name].add(path.as_posix())
        return paths

    @cached_property
    def _files_by_ending(self) -> dict[str, list[str]]:
        """Each file under its name, and under that with its folder's: many may be main.jpg."""
        files, count = defaultdict(list), 0
        for folder, inner, names in os.walk(self._draft.root):
            inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
            for name in names:
                for ending in (name, f"{folder.rpartition(os.sep)[2]}{os.sep}{name}"):
                    files[_folded(ending)].append(f"{folder}{os.sep}{name}")
            if (count := count + len(names) + 1) > _MAX_SEARCHED:
                break
        return files


def _listing(folder: Path) -> dict[str, str]:
    """Names by how Windows and macOS match them, for a table that was written there."""
    try:
        return {_folded(path.name): path.name for path in folder.iterdir()}
    except OSError, ValueError:
        return {}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
