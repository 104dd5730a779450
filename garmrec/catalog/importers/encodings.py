"""Turn a file's bytes into text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from itertools import islice

lazy import chardet

from garmrec.errors import GarmrecError

#: The encodings that are recognised, and what people call them.
_NAMES = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1254": "Windows-1254",
    "cp932": "Shift-JIS",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
#: Windows-1252 is by far the commonest code page, so it wins unless another scores twice as high.
_USUAL, _USUAL_WITHIN = "cp1252", 2
#: Any other code page must score three times as high as one that would give other text.
_RIVAL_WITHIN = 3
#: A score below this, as of one short word, is no evidence against Windows-1252.
_FAINT = 0.015
#: Ids and paths read alike in every code page, and would drown the few cells that tell them apart.
_CELL_BEYOND_ASCII = re.compile(rb'(?<![^,;"\t\r\n])[^,;"\t\r\n\x80-\xff]*+[^,;"\t\r\n]+')
_MOST_CELLS = 20_000


def decoded(name: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of the file `name`, and its encoding: the given one, or else the detected one."""
    candidates = [encoding] if encoding else _likely_encodings(data)
    try:
        text, *others = (data.decode(candidate) for candidate in candidates)
    except (LookupError, UnicodeError) as error:
        if encoding:
            raise GarmrecError(f"{name} cannot be read as {encoding}: {error}") from error
        raise _unsure(name, candidates) from error
    if any(other != text for other in others):
        raise _unsure(name, candidates)
    return text.removeprefix("\ufeff"), encoding or _NAMES[candidates[0]]


def _likely_encodings(data: bytes) -> list[str]:
    """The encodings that chardet's scores leave open, the likeliest first."""
    found = islice(_CELL_BEYOND_ASCII.finditer(data), _MOST_CELLS)
    cells = dict.fromkeys(cell[0] for cell in found)
    # The cells of UTF-16 cannot be found in its bytes, but its mark says all.
    sample = data if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else b"\n".join(cells)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_NAMES, compat_names=False
    )
    scores = {guess["encoding"] or _USUAL: guess["confidence"] for guess in guesses}
    best = max(scores.values())
    if scores.get(_USUAL, -1) * _USUAL_WITHIN >= best:
        return [_USUAL]
    likely = [encoding for encoding, score in scores.items() if score * _RIVAL_WITHIN >= best]
    return [*likely, _USUAL] if best < _FAINT else likely


def _unsure(name: str, candidates: list[str]) -> GarmrecError:
    guesses = " or ".join(candidates[:3])
    return GarmrecError(
        f"The encoding of {name} cannot be told; it may be {guesses}. Name it (--encoding), or "
        "save the table as UTF-8."
    )
