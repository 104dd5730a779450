"""The Data page: import, browse and manage catalogs."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from garmrec.catalog import editing
from garmrec.catalog.catalog import Catalog
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.jobs import control, requests, undoing
from garmrec.report import charts
from garmrec.slots import SLOTS
from garmrec.ui import choosers, gallery, pack_forms, question, real_photos, views, widgets
from garmrec.ui.data import history_panel, import_form
from garmrec.ui.question import Question
from garmrec.workspace import SAMPLE, cases, catalogs, runs
from garmrec.workspace.catalogs import Manifest

_TABS = ["Import", "Browse", "Counts", "Add photos", "Move", "Manage"]


def show() -> None:
    manifest = choosers.title("Data")
    bound = widgets.bound(
        "data_tab_box",
        st.session_state.get("data_tab", _TABS[0]),
        lambda tab: st.session_state.__setitem__("data_tab", tab),
    )
    tab = widgets.switch("View", _TABS, **bound)
    if tab == "Import":
        real_photos.offer()
        import_form.form(add_to=None)
    elif tab == "Add photos":
        import_form.form(add_to=catalogs.editable(manifest.name).name)
    elif tab == "Move":
        pack_forms.show(manifest)
    elif tab == "Manage":
        history_panel.show(manifest)
        _manage(manifest)
    else:
        _next_step(manifest)
        with st.spinner("Opening the catalog"):
            catalog = _opened(manifest.name, tuple(manifest.files.values()))
        _browse(catalog) if tab == "Browse" else _counts(catalog)
    history_panel.dialog()


@lru_cache(1)
def _opened(name: str, files: tuple[str, ...]) -> Catalog:
    return Catalog.open(name)


def _next_step(manifest: Manifest) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write(
            catalogs.summary(manifest.counts)
            + " They are drawn, and the users simulated." * manifest.drawn
        )
        active = runs.active_id(manifest)
        trained = any(
            (run.has_model or run.live) and not run.sweep and runs.is_current(run, manifest)
            for run in runs.listed(manifest)
        )
        if active:
            st.button(
                "See recommendations",
                type="primary",
                disabled=not manifest.has_photos,
                on_click=widgets.go_to,
                args=("recommend",),
            )
        needs_model = not active or (manifest.counts["train"] and not trained)
        if needs_model and st.button("Train a model", type="primary", icon=":material/play_arrow:"):
            st.session_state["watched"] = control.start(requests.training(manifest.name)).id
            widgets.go_to("train")
            st.rerun()
    stored: Manifest | None = st.session_state.get("stored")
    is_just_stored = stored and (stored.files, stored.steps) == (manifest.files, manifest.steps)
    report = stored.report if stored and is_just_stored else manifest.report
    if changes := report.get("changes"):
        is_a_step = manifest.to_undo is not None and manifest.to_undo.changes == changes
        st.info(history_panel.bullets(changes) + "\n\nThis can be undone under Manage." * is_a_step)
    import_form.skipped(report)


def _browse(catalog: Catalog) -> None:
    if not catalog.manifest.has_photos:
        st.info("This catalog has ids only. It cannot show pictures.")
        return

    def present() -> Catalog:
        return Catalog(catalogs.editable(catalog.name))

    def handle(act: views.Act) -> None:
        if act["do"] == "move" and {act["slot"], act["to"]} <= set(SLOTS):
            _make(editing.move(present(), act["slot"], str(act["id"]), act["to"]))
        elif act["do"] == "remove" and act["slot"] in SLOTS:
            _make(editing.removal(present(), [f"{act['slot']}:{act['id']}"]))
        elif act["do"] == "pick" and act["slot"] in SLOTS:
            question.current().start_from(act["slot"], str(act["id"]))
            widgets.go_to("recommend")

    with st.container(horizontal=True, vertical_alignment="center"):
        slot = widgets.switch(
            "Slot",
            SLOTS,
            default="top",
            format_func=str.title,
        )
        words = widgets.search_box(280)
        st.caption(
            "Click an item to start from it."
            + " One that is in no outfit can be moved to another slot." * (catalog.name != SAMPLE)
        )
    movable = None if catalog.name == SAMPLE else editing.unworn(catalog)
    gallery.show(
        catalog, slot, words, "browse", handle, size=27, tile=140, captions=True, movable=movable
    )


def _make(edit: editing.Edit) -> None:
    """At once, unless it changes outfits or loses something for good."""

    def commit() -> None:
        edit.commit(edit.lost)
        question.ask(Question(edit.catalog.name))
        if edit.changes:
            widgets.tell(f"{edit.changes[0]} This can be undone under Manage.")

    if edit.remarks or edit.lost:
        history_panel.ask(edit.action.title(), edit.changes, edit.lost, commit)
    else:
        commit()


def _counts(catalog: Catalog) -> None:
    items, names = catalog.items, pd.Series(list(catalog.user_names.values()), dtype=str)
    counts = {
        "Items by slot": items["slot"].value_counts(),
        "Items by category": items["category"].value_counts().drop("", errors="ignore"),
        "Items by colour": items["shade"].value_counts().drop("", errors="ignore"),
        "Outfits by user": catalog.outfits["user"]
        .value_counts()
        .drop(-1, errors="ignore")
        .rename(index=names),
    }
    for column, (title, counted) in zip(st.columns(4), counts.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            if len(counted):
                st.plotly_chart(
                    charts.bars(counted.head(20), ""), key=title, config={"displayModeBar": False}
                )
            st.caption(
                "None."
                if counted.empty
                else f"The 20 largest of {len(counted):,}."
                if len(counted) > 20
                else ""
            )


def _manage(manifest: Manifest) -> None:
    name = manifest.name
    if name == SAMPLE:
        st.info("The built-in sample cannot be renamed or deleted.")
        return
    with st.container(width=520):
        with st.form("rename_catalog"), widgets.plainly():
            new_name = st.text_input("Name", name, max_chars=60)
            if st.form_submit_button("Rename"):
                catalogs.rename(name, new_name)
                question.ask(Question(new_name))
                st.rerun()
        lenders = [other for other in catalog_jobs.lenders() if other != name]
        with st.form("borrow"), widgets.plainly():
            lender = st.selectbox("Show it with another catalog's model", lenders)
            if st.form_submit_button("Borrow", disabled=not manifest.has_photos):
                st.success(
                    widgets.literal(f"On show: {catalog_jobs.borrow_model(name, lender).name}")
                )
        with st.form("delete_catalog"), widgets.plainly():
            using = sum(case.catalog == manifest.uid for case in cases.listed())
            st.write(
                f"Deleting removes its photos, its runs ({len(runs.listed(manifest))}) and "
                f"its profiles. Saved cases ({using}) keep their notes and what they showed, "
                "but cannot be replayed. The last "
                f"{undoing.MOST_DELETED} deletes can be undone."
            )
            typed = st.text_input("Type its name to confirm")
            if st.form_submit_button("Delete", type="primary"):
                if typed.strip() != name:
                    st.error("That is not its name. Nothing was deleted.")
                    return
                _delete(name)


def _delete(name: str) -> None:
    lost = undoing.lost_by_a_delete()

    def delete() -> None:
        undoing.delete_catalog(name, lost)
        question.ask(Question(runs.on_show()[0]))

    if lost:
        history_panel.ask("Delete", [], lost, delete)
    else:
        delete()
        st.rerun()
