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
from garmrec.ui.data import history_panel, mapping_form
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
    #: How the catalog that it goes into was read before.
    remembered: Choices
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
    #: What the page last said would be lost for good, and so what a click agrees to.
    lost: list[str] = field(default_factory=list)
    key: str = field(default_factory=lambda: secrets.token_hex(4))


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
        remembered = Target(add_to, add=True).remembered() if add_to else Choices()
        reading = _read(source, choices, remembered, progress)
        if reading.problem and not reading.findings.examples:
            raise GarmrecError(reading.problem)
        name = Path(files[0].name if len(files) == 1 else place or "wardrobe").name
        return Preview(held.pop_all(), source, reading, name.partition(".")[0], add_to)


def _read(source: Source, choices: Choices, remembered: Choices, progress: Progress) -> Reading:
    """A reading that fails is kept with its problem, for the user to correct."""
    findings = Findings()
    with ExitStack() as held:
        try:
            contents = held.enter_context(
                catalog_jobs.read(source, choices, findings, progress, remembered)
            )
        except GarmrecError as error:
            return Reading(ExitStack(), choices, remembered, findings, problem=str(error))
        markup = _first_items(contents)
        return Reading(held.pop_all(), choices, remembered, findings, contents, markup)


def _wanted(reading: Reading) -> Choices:
    """Offer the mapping of a table of products. Returns the choices as the user has them now."""
    if not (reading.findings.examples or reading.choices.columns):
        return reading.choices
    unsure = reading.contents is None or reading.contents.layout == "products"
    return mapping_form.corrected(
        reading.findings, reading.choices, reading.remembered, key=reading.key, expanded=unsure
    )


def _read_again(preview: Preview, choices: Choices, remembered: Choices) -> None:
    earlier = preview.reading
    with st.spinner("Reading"), widgets.working() as progress:
        preview.reading = _read(preview.source, choices, remembered, progress)
        earlier.held.close()
    st.rerun()


def _first_items(contents: Contents) -> views.Markup:
    if not contents.counts["photos"]:
        return views.Markup()
    shown = []
    for item in contents.items.groupby("slot", sort=False).head(9).itertuples():
        picture = photos.thumbnail(contents.pack, item.offset, item.length, item.thumbnail_length)
        caption = f"{item.slot}: {item.text or item.id}"
        price = "" if pd.isna(item.price) else str(Price(item.price, item.currency))
        shown.append(pictures.Shown(item.slot, item.id, caption, pictures.uri(picture), price))
    return html.render("gallery", items=shown, tile=130, captions=True, removable=False)


def _confirm(preview: Preview) -> None:
    if preview.made:
        _show_stored(preview.made)
    reading, contents = preview.reading, preview.reading.contents
    if contents is None:
        st.error(widgets.literal(reading.problem))
    else:
        st.subheader(f"Found the {contents.layout} layout", anchor=False)
        st.write(catalogs.summary(contents.counts))
    account = st.container()
    wanted = _wanted(reading)
    waiting = wanted != reading.choices
    is_applied = waiting and st.button("Apply the corrections", type="primary")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        target = _target(preview)
        if is_applied or target.remembered() != reading.remembered:
            _read_again(preview, wanted, target.remembered())
        report, refusal = _foreseen(contents, target) if contents else ({}, "")
        label = "Add" if target.add else "Replace" if target.replace else "Import"
        is_blocked = contents is None or bool(refusal) or waiting
        keep = st.button(label, type="primary", key="keep_import", disabled=is_blocked)
        st.button("Cancel", on_click=_drop)
    if contents is None:
        return
    agreed, preview.lost = preview.lost, report.get("lost", [])
    with account:
        skipped(report)
    if refusal:
        st.error(widgets.literal(refusal))
    elif changes := report.get("changes"):
        tell = st.warning if target.replace else st.info
        tell(history_panel.bullets(changes))
    if preview.lost:
        st.warning(f"{history_panel.LOST}\n{history_panel.bullets(preview.lost)}")
    if keep and not is_blocked:  # the click that ends a correction may have hit the button
        with widgets.plainly(), st.spinner("Storing"):
            preview.made = catalog_jobs.store(contents, target, agreed)
        if preview.made:
            _show_stored(preview.made)
    views.view(reading.markup, "preview_items")


def _foreseen(contents: Contents, target: Target) -> tuple[dict[str, Any], str]:
    """The report, and the reason why it would be refused."""
    try:
        if target.add or target.replace:
            return catalog_jobs.foresee(contents, target).report, ""
    except GarmrecError as error:
        return contents.report.to_json(), str(error)
    return contents.report.to_json(), ""


def _target(preview: Preview) -> Target:
    if preview.add_to:
        return Target(preview.add_to, add=True)
    contents, kept = preview.reading.contents, mapping_form.kept
    name = st.text_input("Name", preview.name, max_chars=60, width=220, **kept(preview.key, "name"))
    taken = name.casefold() in map(str.casefold, catalogs.names()[1:])
    replace = taken and st.checkbox(
        "Replace the catalog of that name", **kept(preview.key, f"replace_{name}")
    )
    borrow = None
    if contents and not (contents.counts["outfits"] or replace):  # a replaced one keeps its model
        lenders = catalog_jobs.lenders()
        borrow = st.selectbox(
            "Borrow the model of", lenders, width=220, **kept(preview.key, "lender")
        )
    return Target(name, replace=replace, borrow=borrow)


def _show_stored(made: Manifest) -> None:
    question.ask(Question(made.name))
    st.session_state.update(data_tab="Browse", stored=made)
    _drop()
    st.rerun()


def _drop() -> None:
    if preview := st.session_state.pop("preview", None):
        preview.reading.held.close()
        preview.held.close()
