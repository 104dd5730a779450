"""Importing in the app: choose a source, look at what was read, then keep it."""

import itertools
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from garmrec.catalog import packing, sources
from garmrec.catalog.draft import Draft
from garmrec.errors import GarmrecError
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.report import export, html, pictures
from garmrec.slots import SLOTS
from garmrec.store import atomic, catalogs, runs
from garmrec.ui import question, views, widgets
from garmrec.ui.question import Question

_HELP = """
Bring a **zip** (up to 200 MB), loose **photos**, or the path or URL of something larger.
Photos alone make a wardrobe that borrows another catalog's model. To train on your own range,
put two tables beside the photos, as CSV or .xlsx:

- `items` with `id, slot, image`, and optionally `text, category, colour, group`.
  The slot is top, bottom or shoes.
- `outfits` with `outfit, item`, and optionally `user, split`.
"""


@dataclass
class Preview:
    """A source that has been read and is held open."""

    held: ExitStack
    layout: str
    draft: Draft
    name: str
    add_to: str | None
    markup: views.Markup


def form(*, add_to: str | None) -> None:
    """A new catalog or, with `add_to`, more photos for that one."""
    preview: Preview | None = st.session_state.get("preview")
    if preview and preview.add_to == add_to:
        _confirm(preview)
        return
    st.markdown(
        "New items are recommended at once, with no training. Their slots are guessed, and "
        "can be corrected under Browse."
        if add_to
        else _HELP,
        width=760,
    )
    with st.form("source", border=False, width=760):
        files = st.file_uploader("A zip, or photos and tables", accept_multiple_files=True)
        place = (
            st.text_input(
                "Or a folder, archive or URL", placeholder="On the machine that runs garmrec"
            )
            .strip()
            .strip('"')
        )
        encoding = (
            st.text_input("Encoding, if not UTF-8, UTF-16 or Windows-1252", width=420)
            if not add_to
            else ""
        )
        if st.form_submit_button("Preview", type="primary"):
            _drop()
            st.session_state["preview"] = _read(
                files or [], place, encoding.strip() or None, add_to
            )
            st.rerun()


def summary(counts: dict[str, int]) -> str:
    words = "{top:,} tops, {bottom:,} bottoms, {shoes:,} pairs of shoes and {outfits:,} outfits."
    return words.format(**counts)


def skipped(report: dict[str, Any]) -> None:
    """What an import left out, and why."""
    for note in report["notes"]:
        st.caption(widgets.literal(note))
    if report["skipped"]:
        with st.expander(f"Skipped: {sum(kind['count'] for kind in report['skipped']):,}"):
            table = pd.DataFrame(report["skipped"])
            st.dataframe(
                table.assign(cases=[", ".join(cases[:20]) for cases in table["cases"]]),
                hide_index=True,
            )
            st.download_button(
                "CSV",
                lambda: export.csv(table.explode("cases")),
                "skipped.csv",
                "text/csv",
                on_click="ignore",
            )


def _read(files: list[Any], place: str, encoding: str | None, add_to: str | None) -> Preview:
    if bool(files) == bool(place):
        raise GarmrecError("Give either files, or a path or URL.")
    with ExitStack() as held, st.spinner("Reading"), widgets.working() as progress:
        source: str | Path = place
        if files:
            source = sources.gathered(
                [(file.name, file.getvalue()) for file in files],
                held.enter_context(atomic.scratch()),
            )
        folder = held.enter_context(sources.opened(source, progress=progress))
        layout, draft = catalog_jobs.read(folder, encoding=encoding, progress=progress)
        first = [
            i
            for slot in SLOTS
            for i in itertools.islice(
                (i for i in draft.items.values() if i.slot == slot and i.photo), 9
            )
        ]
        shown = [
            pictures.Shown(
                item.slot,
                item.id,
                f"{item.slot}: {item.text or item.id}",
                pictures.uri(packed.thumbnail or packed.photo),
            )
            for item, packed in packing.prepared(first, draft.root)
            if not isinstance(packed, str)
        ]
        markup = (
            html.render("gallery", items=shown, tile=130, captions=True, movable=())
            if shown
            else views.Markup()
        )
        name = Path(files[0].name if len(files) == 1 else place or "wardrobe").name.partition(".")[
            0
        ]
        return Preview(held.pop_all(), layout, draft, name, add_to, markup)


def _confirm(preview: Preview) -> None:
    draft = preview.draft
    counts: dict[str, int] = {slot: sum(key[0] == slot for key in draft.items) for slot in SLOTS}
    st.subheader(f"Found the {preview.layout} layout", anchor=False)
    st.write(
        summary({**counts, "outfits": len(draft.outfits)})
        + " Photos are checked as they are stored."
    )
    skipped(draft.report.to_json())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = preview.add_to or st.text_input("Name", preview.name, max_chars=60, width=220)
        borrow = None
        if not preview.add_to and not draft.outfits:
            borrow = st.selectbox("Borrow the model of", runs.on_show(), width=220)
        replace = (
            not preview.add_to
            and name in catalogs.names()[1:]
            and st.checkbox("Replace the catalog of that name")
        )
        keep = st.button("Add" if preview.add_to else "Import", type="primary", key="keep_import")
        st.button("Cancel", on_click=_drop)
    if keep:
        with widgets.plainly(), widgets.working() as progress:
            options: dict[str, Any] = {
                "replace": replace,
                "add": bool(preview.add_to),
                "borrow": borrow,
            }
            catalog_jobs.check_target(name, **options)
            made = catalog_jobs.store(draft, preview.layout, name, progress=progress, **options)
            _drop()
            question.ask(Question(made.name))
            st.session_state.update(data_tab="Browse", added={made.files["items"]: made.report})
            st.rerun()
    views.view(preview.markup, "preview_items")


def _drop() -> None:
    if preview := st.session_state.pop("preview", None):
        preview.held.close()
