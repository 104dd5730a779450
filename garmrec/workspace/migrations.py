"""All that is known of earlier stored formats. What they hold leaves here in today's form.

Format 1 is that of release 0.1, and format 2 that of 0.2. A file is migrated each time that it is
read, and so stays as it is until something changes it. Names and numbers are written out here,
because they are those of the old files, whatever the package calls them today.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy import torch

from garmrec import workspace
lazy from garmrec.catalog import mango_colours

type Document = dict[str, Any]

#: The settings that format 1 did not have, with the values under which its models behave as then.
_SETTINGS_OF_FORMAT_1 = {"mirror": False, "enough_likes": 1, "binary_likes": True}
_SECTIONS_OF_FORMAT_1: dict[str, Document] = {
    "memory": {"demand": False},
    "ranking": {"outfits": "fhn", "shoe_repeats": 2, "kind_repeats": 100, "alike": 1, "group": 0},
}
_BACKBONES = {
    "none": {"name": "none", "revision": "", "widths": {"summary": 0, "taps": []}},
    "dinov2": {
        "name": "dinov2",
        "revision": "4610ca143709d58a633b6397a74412c2c3842454",
        "widths": {"summary": 384, "taps": [384, 384, 384]},
    },
}
_FILTERS_OF_FORMAT_2 = {
    "categories": "category",
    "colours": "colour",
    "groups": "group",
    "not_categories": "not_category",
    "not_colours": "not_colour",
    "not_groups": "not_group",
    "min_prices": "min_price",
    "max_prices": "max_price",
}
#: The length of a colour histogram, which the cloth's palette has a row for.
_SWATCHES = 175
#: The fingerprint of a run whose data the catalog no longer has.
_EARLIER_DATA = "unknown"


def document(path: Path, content: Document, version: int) -> Document:
    """A JSON file of that format version. Its place in the workspace says what it holds."""
    if version < 3 and path.name in ("run.json", "model.json"):
        _complete_settings(content["settings"])
    if version < 3 and path.name == "run.json" and not content.get("fingerprint"):
        content["fingerprint"] = _fingerprint_of_run(path.parent, content)
    if version < 3 and path.name == "model.json":
        _complete_model(content)
    if version < 3 and path.name == "catalog.json":
        _begin_history(content)
    if version < 3 and path.parent.name == "cases":
        _gather_question_of_case(content)
    if version < 3 and path.parent.name == "flags":
        _gather_question_of_flag(content)
    return content


def weights(stored: dict[str, torch.Tensor], parts: list[str]) -> None:
    """Change a model's weights, and the list of its parts, in place.

    Format 1 counted no shoes, had no palette, and kept its guess at a top's group in memory.
    """
    if "worn_shoes" in stored:
        return
    stored["worn_shoes"] = torch.zeros(0, dtype=torch.int32)
    stored["cloth/palette"] = torch.zeros(_SWATCHES, 0)
    stored.pop("fhn/landmarks", None)
    stored.pop("memory/bottom_seasons", None)
    rule = stored.pop("memory/seasons", torch.zeros(0))
    if rule.numel():
        stored["groups/rules"] = torch.stack([rule, 0 * rule, 0 * rule])
        parts.append("groups")


def items(table: pd.DataFrame, layout: str) -> pd.DataFrame:
    """A catalog's table of items. Format 1 had no shown colour, and knew nothing of selling."""
    if "shade" not in table:
        shade, added = table["colour"], table["pack"] > 0
        if layout == "mango":
            shade = table["text"].map(mango_colours.shade_of).astype(str)
            shade = shade.where(shade != "", table["colour"].str.capitalize())
        table = table.assign(shade=shade, added=added, loose=added | (layout == "photos"))
    if "price" not in table:
        table = table.assign(price=float("nan"), currency="", link="", stock="", audience="")
    return table


def sweep_results(table: pd.DataFrame) -> pd.DataFrame:
    """A sweep's table. Format 1 did not count the cases."""
    return table if "cases" in table else table.assign(cases=float("nan"))


def records_to_settle() -> Iterator[Path]:
    """The records of runs that must be written anew before a catalog changes.

    Which data such a run was made on is told by the catalog's files, as long as they stay.
    """
    for path in (workspace.home() / "runs").glob("*/run.json"):
        record = _as_stored(path)
        if record.get("format") in (1, 2) and not record.get("fingerprint"):
            yield path


def _complete_settings(settings: Document) -> None:
    if settings and "blend" not in settings:  # outside predictions have no settings
        settings |= _SETTINGS_OF_FORMAT_1
        for section, values in _SECTIONS_OF_FORMAT_1.items():
            settings[section] |= values


def _complete_model(about: Document) -> None:
    """A model that does not record its backbone has one of the two that were built in."""
    if "backbone" not in about["facts"]:
        about["facts"]["backbone"] = dict(_BACKBONES[about["settings"]["backbone"]])


def _begin_history(catalog: Document) -> None:
    """It held one whole manifest, from before its last replace, and knew only the columns used."""

    def remembered(manifest: Document) -> Document:
        columns = manifest.get("report", {}).get("columns")
        return {"columns": columns} if columns else {}

    catalog["remembered"] = remembered(catalog)
    if aside := catalog.pop("replaced", None):
        before = aside["manifest"]
        state = ("layout", "fingerprint", "counts", "files", "packs", "drawn", "report")
        step = {
            "action": "replace",
            "when": aside["when"],
            "changes": ["An earlier garmrec made it, so it includes all later adds and moves."],
            "other_side": {name: before[name] for name in state}
            | {"remembered": remembered(before)},
            "run": aside["run"],
        }
        catalog["steps"] = [step]


def _gather_question_of_case(case: Document) -> None:
    """The question lay in fields of the case itself. Limits on its start's slot had no effect."""

    def profile(key_field: str, likes_field: str) -> str | Document | None:
        key, likes = case.pop(key_field, None), case.pop(likes_field, None)
        return {"id": key or "", "catalog": case["catalog"], **likes} if likes else key

    slot, limits = case.pop("slot"), case.pop("limits")
    photo = {"data": case.pop("photo"), "crop": case.pop("crop"), "clean": case.pop("clean")}
    item = case.pop("item")
    start = {"slot": slot} | ({"photo": photo} if photo["data"] else {"id": item})
    pins = [{"slot": own, "id": pin} for own, pin in limits.get("pins", {}).items() if own != slot]
    filters = [
        {"name": name, "value": value, "slot": own}
        for plural, name in _FILTERS_OF_FORMAT_2.items()
        for own, values in limits.get(plural, {}).items()
        for value in (values if isinstance(values, list) else [values])
        if own != slot
    ]
    query = {
        "given": [start, *pins],
        "profile": profile("profile", "built_profile") or "",
        "filters": filters,
        "ranking": {"ranking.outfits": "fhn"} if case.pop("fhn_alone", False) else {},
        **{
            rule: limits[rule]
            for rule in ("audience", "out_of_stock", "mix_audiences")
            if rule in limits
        },
    }
    case["beside"] = profile("beside", "built_beside")
    case["query"] = None if case.pop("exhibit", False) else query


def _gather_question_of_flag(flag: Document) -> None:
    """It kept only its user, and was looked for among the outfits of its top."""
    start = {"slot": "top", "id": flag["pieces"].get("top", "")}
    query = {"given": [start], "profile": flag.pop("user"), "out_of_stock": True}
    flag["query"] = None if flag["uploads"] or not start["id"] else query


def _fingerprint_of_run(folder: Path, run: Document) -> str:
    """Its model's. Any other run is of its catalog's data, unless that was replaced after it."""
    if model := _as_stored(folder / "model.json"):
        return str(model["facts"]["fingerprint"])
    home = workspace.home()
    for path in (*home.glob("catalogs/*/catalog.json"), *home.glob("deleted/*/*/catalog.json")):
        catalog = _as_stored(path)
        if catalog.get("uid") == run["catalog"]:
            outfits = path.with_name(catalog["files"]["outfits"])
            is_first_import = catalog["uid"] in outfits.name
            if is_first_import or (outfits.exists() and run["created"] >= outfits.stat().st_mtime):
                return str(catalog["fingerprint"])
    return _EARLIER_DATA


def _as_stored(path: Path) -> Document:
    """Empty for a file that is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
