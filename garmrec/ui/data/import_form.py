"""Importing in the app: choose a source, look at what was read, then keep it."""

import secrets
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from garmrec.catalog import photos, sources
from garmrec.catalog.builder import Contents
from garmrec.catalog.importers.options import Choices, Findings, Source
from garmrec.catalog.prices import Price
from garmrec.errors import GarmrecError
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.jobs.catalogs import Target
from garmrec.progress import Progress
from garmrec.report import html, pictures, spreadsheet
from garmrec.ui import question, views, widgets
from garmrec.ui.data import mapping_form
from garmrec.ui.question import Question
from garmrec.workspace import atomic, catalogs
from garmrec.workspace.catalogs import Manifest

_HELP = """
Bring a **shop's export** (Shopify, WooCommerce, Magento, a Google Merchant feed, or any table
that names photos), a **zip** (up to 200 MB), loose **photos**, or the path or URL of something
larger. Without outfits, a catalog borrows another's model. To train on your own range, put two
tables beside the photos, as CSV or .xlsx:

- `items` with `id, slot, image`, and optionally `text, category, colour, group, model, price,
  currency, link, stock, audience`. The slot is top, bottom or shoes.
- `outfits` with `outfit, item`, and optionally `user, split`.
"""


@dataclass(frozen=True)
class Reading:
    """A source as it reads under some choices: its contents, or the problem that stopped it."""

    held: ExitStack
    choices: Choices
    findings: Findings
    contents: Contents | None = None
    markup: views.Markup = views.Markup()
    problem: str = ""
    #: Each reading has widgets of its own, which start from what it found.
    key: str = field(default_factory=lambda: secrets.token_hex(4))


@dataclass
class Preview:
    """A source that has been read and checked, and waits to be stored."""

    held: ExitStack
    source: Source
    reading: Reading
    name: str
    add_to: str | None
    #: Set the moment that it is stored, since a second click can cut the first one's run short.
    made: Manifest | None = None


def form(*, add_to: str | None) -> None:
    """A new catalog or, with `add_to`, more photos for that one."""
    preview: Preview | None = st.session_state.get("preview")
    if preview and preview.add_to == add_to:
        _confirm(preview)
        return
    st.markdown(
        "New items are recommended at once, with no training. Their slots are guessed, and "
        "can be corrected under Browse. An `items` table can also correct the items that it names."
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
        encoding = st.text_input(
            "Encoding of the tables", placeholder="Detected. Or name one, such as cp1250", width=420
        )
        if st.form_submit_button("Preview", type="primary"):
            _drop()
            choices = Choices(encoding=encoding.strip() or None)
            st.session_state["preview"] = _open(files or [], place, choices, add_to)
            st.rerun()


def summary(counts: dict[str, int]) -> str:
    words = "{top:,} tops, {bottom:,} bottoms, {shoes:,} pairs of shoes and {outfits:,} outfits."
    return words.format(**counts)


def skipped(report: dict[str, Any]) -> None:
    """What an import left out, and why."""
    if report["notes"]:
        st.caption(widgets.literal(" ".join(report["notes"])))
    if report["skipped"]:
        with st.expander(f"Skipped: {sum(kind['count'] for kind in report['skipped']):,}"):
            table = pd.DataFrame(report["skipped"])
            st.dataframe(
                table.assign(cases=[", ".join(cases[:20]) for cases in table["cases"]]),
                hide_index=True,
            )
            st.download_button(
                "CSV",
                lambda: spreadsheet.csv(table.explode("cases")),
                "skipped.csv",
                "text/csv",
                on_click="ignore",
            )


def changes(report: dict[str, Any]) -> str:
    """What an import does to the items that a catalog has, as a list in Markdown."""
    return "\n".join(f"- {widgets.literal(change)}" for change in report.get("changes", ()))


def _open(files: list[Any], place: str, choices: Choices, add_to: str | None) -> Preview:
    if bool(files) == bool(place):
        raise GarmrecError("Give either files, or a path or URL.")
    with ExitStack() as held, st.spinner("Reading"), widgets.working() as progress:
        with sources.writing():
            named = [(file.name, file.getvalue()) for file in files]
            given = (
                sources.gathered(named, held.enter_context(atomic.scratch())) if files else place
            )
        source = held.enter_context(sources.opened(given, progress=progress))
        reading = _read(source, choices, progress)
        if not reading.findings.examples:  # only a table of products is ever read again
            held.close()
        name = Path(files[0].name if len(files) == 1 else place or "wardrobe").name
        return Preview(held.pop_all(), source, reading, name.partition(".")[0], add_to)


def _read(source: Source, choices: Choices, progress: Progress) -> Reading:
    """A table of products that fails is kept with its problem, for the user to correct."""
    findings = Findings()
    with ExitStack() as held:
        try:
            contents = held.enter_context(catalog_jobs.read(source, choices, findings, progress))
        except GarmrecError as error:
            if not findings.examples:
                raise
            return Reading(ExitStack(), choices, findings, problem=str(error))
        markup = _first_items(contents)
        return Reading(held.pop_all(), choices, findings, contents, markup)


def _correct_mapping(preview: Preview) -> bool:
    """Offer the mapping of a table of products. Returns whether corrections wait to be applied."""
    reading = preview.reading
    if not reading.findings.examples:
        return False
    unsure = reading.contents is None or reading.contents.layout == "products"
    wanted = mapping_form.corrected(
        reading.findings, reading.choices, key=reading.key, expanded=unsure
    )
    waiting = wanted != reading.choices
    if waiting and st.button("Apply the corrections", type="primary"):
        with widgets.plainly(), st.spinner("Reading"), widgets.working() as progress:
            preview.reading = _read(preview.source, wanted, progress)
            reading.held.close()
            st.rerun()
    return waiting


def _first_items(contents: Contents) -> views.Markup:
    if not contents.counts["photos"]:
        return views.Markup()
    shown = []
    for item in contents.items.groupby("slot", sort=False).head(9).itertuples():
        picture = photos.thumbnail(contents.pack, item.offset, item.length, item.thumbnail_length)
        caption = f"{item.slot}: {item.text or item.id}"
        price = "" if pd.isna(item.price) else str(Price(item.price, item.currency))
        shown.append(pictures.Shown(item.slot, item.id, caption, pictures.uri(picture), price))
    return html.render("gallery", items=shown, tile=130, captions=True, movable=())


def _confirm(preview: Preview) -> None:
    if preview.made:
        _show_stored(preview.made)
    contents = preview.reading.contents
    if contents is None:
        st.error(widgets.literal(preview.reading.problem))
        _correct_mapping(preview)
        st.button("Cancel", on_click=_drop)
        return
    st.subheader(f"Found the {contents.layout} layout", anchor=False)
    st.write(summary(contents.counts))
    account = st.container()
    waiting = _correct_mapping(preview)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        target = _target(preview, contents)
        report, refusal = contents.report.to_json(), ""
        try:
            if target.add or target.replace:
                report = catalog_jobs.foresee(contents, target).report
        except GarmrecError as error:
            refusal = str(error)
        label = "Add" if target.add else "Replace" if target.replace else "Import"
        keep = st.button(
            label, type="primary", key="keep_import", disabled=bool(refusal) or waiting
        )
        st.button("Cancel", on_click=_drop)
    with account:
        skipped(report)
    if refusal:
        st.error(widgets.literal(refusal))
    elif target.replace:
        st.warning(f"{changes(report)}\n\nThe last replace can be undone.")
    elif target.add:
        st.info(changes(report))
    if keep:
        with widgets.plainly(), st.spinner("Storing"):
            preview.made = catalog_jobs.store(contents, target)
        if preview.made:
            _show_stored(preview.made)
    views.view(preview.reading.markup, "preview_items")


def _target(preview: Preview, contents: Contents) -> Target:
    if preview.add_to:
        return Target(preview.add_to, add=True)
    name = st.text_input("Name", preview.name, max_chars=60, width=220)
    taken = name.casefold() in map(str.casefold, catalogs.names()[1:])
    replace = taken and st.checkbox("Replace the catalog of that name")
    borrow = None
    if not (contents.counts["outfits"] or replace):  # a replaced one keeps its model
        borrow = st.selectbox("Borrow the model of", catalog_jobs.lenders(), width=220)
    return Target(name, replace=replace, borrow=borrow)


def _show_stored(made: Manifest) -> None:
    question.ask(Question(made.name))
    st.session_state.update(data_tab="Browse", added={made.files["items"]: made.report})
    _drop()
    st.rerun()


def _drop() -> None:
    if preview := st.session_state.pop("preview", None):
        preview.reading.held.close()
        preview.held.close()
