"""Templates. They escape everything, so users' text stays text."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

_HERE = Path(__file__).parent


def render(template: str, **values: Any) -> Markup:
    """Fill in one of the templates."""
    return Markup(_environment().get_template(f"{template}.html").render(values))


@cache
def static(name: str) -> str:
    """The board's style sheet or script."""
    return (_HERE / "static" / name).read_text(encoding="utf-8")


def board_style() -> str:
    """The styles of everything that a slide can hold."""
    return static("board.css") + static("votes.css")


def _act(verb: str, **details: Any) -> Markup:
    """The attribute that makes a button tell the app what was asked."""
    return Markup('data-act="{}"').format(json.dumps({"do": verb, **details}, default=int))


def _fixed(value: float, places: int = 2) -> str:
    return f"{round(value, places) + 0.0:.{places}f}".replace("-", "−")


def _ordinal(number: int) -> str:
    is_teen = number % 100 in (11, 12, 13)
    return f"{number}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _percent(value: float, places: int = 0) -> str:
    return f"{value:.{places}%}"


def _signed(value: float) -> str:
    return "0.0" if abs(value) < 0.05 else f"{value:+.1f}".replace("-", "−")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"act": _act, "zip": zip}
    environment.filters |= {
        "signed": _signed,
        "fixed": _fixed,
        "ordinal": _ordinal,
        "percent": _percent,
        "count": lambda value: f"{value:,}",
    }
    return environment
