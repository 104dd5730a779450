"""What a case showed, in a form that is stored with it.

A snapshot is the HTML that was on the screen, with its pictures made small. It needs no model,
catalog or profile to be shown again. A stored file may have been edited, so on the way back only
the board's own kinds of markup pass.
"""

import base64
import io
import re
import time
from typing import Any

import nh3
from markupsafe import Markup
from PIL import Image

from garmrec.errors import GarmrecError
from garmrec.report import pictures
from garmrec.report.export import Scene

_SIDE, _QUALITY = 240, 70
_PICTURE = r"data:image/(?:jpeg|png|webp);base64,([A-Za-z0-9+/=]+)"
#: Stands for a picture in the stored HTML. Escaping keeps users' text from ever looking like it.
_MARK = re.compile(r"<picture (\d+)>")
#: The styles that boards write: where a bar lies, how many columns there are, and a picture.
_STYLE = rf"(?:(?:(?:left|width|--k):[-\d.]+%?|--own:url\({_PICTURE}\))(?:;|$))*"
_TAGS = {"div", "section", "header", "figure", "figcaption", "h2", "h3", "p", "ol", "ul", "li"}
_TAGS |= {"span", "b", "i", "small", "br", "img", "svg", "path", "table", "tbody", "tr", "th", "td"}
_TAGS |= {"a"}
_ATTRIBUTES = {
    "*": {"class", "style", "title", "tabindex", "aria-label", "aria-hidden", "data-link"},
    "a": {"href", "target"},
    "img": {"src", "alt"},
    "svg": {"viewBox", "preserveAspectRatio"},
    "path": {"d"},
}


def take(scene: Scene, *, shrink: bool = True) -> dict[str, Any]:
    """A scene as JSON values. Each picture is kept once, and with `shrink` made small."""
    numbers: dict[str, int] = {}

    def mark(picture: re.Match[str]) -> str:
        return f"<picture {numbers.setdefault(picture[1], len(numbers))}>"

    # A picture follows a quote or `style="--own:url(`, neither of which survives escaping.
    in_markup = re.compile(rf'(?:(?<=src=")|(?<=style="--own:url\()){_PICTURE}')
    return {
        "card": in_markup.sub(mark, str(scene.card)),
        "board": in_markup.sub(mark, str(scene.board)),
        "pictures": [
            _small(data) if shrink else pictures.uri(data)
            for data in map(base64.b64decode, numbers)
        ],
        "source": scene.source,
        "date": time.strftime("%Y-%m-%d"),
    }


def scene(snapshot: dict[str, Any]) -> Scene:
    """The scene that was taken."""

    def restored(part: str) -> Markup:
        whole = _MARK.sub(lambda mark: snapshot["pictures"][int(mark[1])], snapshot[part])
        safe = nh3.clean(
            whole,
            tags=_TAGS,
            attributes=_ATTRIBUTES,
            attribute_filter=_harmless,
            url_schemes={"data", "http", "https"},
        )
        return Markup(safe)

    try:
        source = f"As shown on {snapshot['date']}: {snapshot['source']}"
        return Scene(restored("card"), restored("board"), source)
    except (LookupError, TypeError) as error:
        raise GarmrecError("What this case showed is damaged.") from error


def _small(data: bytes) -> str:
    picture, file = Image.open(io.BytesIO(data)), io.BytesIO()
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(file, "WEBP", quality=_QUALITY, method=2)
    return pictures.uri(file.getvalue())


def _harmless(tag: str, attribute: str, value: str) -> str | None:
    """Drop what could make the browser fetch something unasked, or lead anywhere but to the web."""
    allowed = {"src": _PICTURE, "style": _STYLE, "href": r"(?i)https?://\S+"}.get(attribute)
    return value if allowed is None or re.fullmatch(allowed, value) else None
