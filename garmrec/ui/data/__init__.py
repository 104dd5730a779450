"""The Data page: import, browse and manage catalogs."""

import time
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
from garmrec.ui.data import import_form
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
        for one in undoing.undoable():
            if one.action == "delete" or one.name == manifest.name:
                _offer_undo(one)
        _manage(manifest)
    else:
        _next_step(manifest)
        with st.spinner("Opening the catalog"):
            catalog = _opened(manifest.name, tuple(manifest.files.values()))
        _browse(catalog) if tab == "Browse" else _counts(catalog)


@lru_cache(1)
def _opened(name: str, files: tuple[str, ...]) -> Catalog:
    return Catalog.open(name)


def _next_step(manifest: Manifest) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write(
            import_form.summary(manifest.counts)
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
    report = st.session_state.get("added", {}).get(manifest.files["items"], manifest.report)
    if changes := import_form.changes(report):
        st.info(
            changes + "\n\nThe last replace can be undone under Manage." * bool(manifest.replaced)
        )
    import_form.skipped(report)


def _browse(catalog: Catalog) -> None:
    if not catalog.manifest.has_photos:
        st.info("This catalog has ids only. It cannot show pictures.")
        return

    def handle(act: views.Act) -> None:
        if act["do"] == "move" and {act["slot"], act["to"]} <= set(SLOTS):
            editing.move_item(catalog.name, act["slot"], str(act["id"]), act["to"])
            question.ask(Question(catalog.name))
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
            "Click an item to start from it. An item that is in no outfit can be moved to "
            "another slot."
        )
    movable = editing.unworn(catalog)[: 0 if catalog.name == SAMPLE else None]
    gallery.show(catalog, slot, words, "browse", handle, size=27, tile=140, movable=movable)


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


def _offer_undo(one: undoing.Undoable) -> None:
    def undo() -> None:
        restored = undoing.undo(one)
        question.ask(Question(restored.name))
        st.session_state.update(data_tab="Browse", added={})
        widgets.tell(f"The {one.action} of {one.name} is undone.")

    when = time.strftime("%d %B at %H:%M", time.localtime(one.when))
    with st.container(border=True, width=520):
        st.write(
            widgets.literal(f"{one.name} was {one.action}d on {when}. It had")
            + f" {import_form.summary(one.kept.counts)}"
        )
        with st.container(horizontal=True):
            label, key = f"Undo the {one.action}", f"{one.action}_{one.when}"
            st.button(label, icon=":material/undo:", key=key, on_click=widgets.guarded(undo))
            with st.popover("Free its space"):
                st.write(f"After this, the {one.action} cannot be undone.")
                discard = widgets.guarded(undoing.discard)
                st.button("Remove for good", key=f"discard_{key}", on_click=discard, args=(one,))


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
                "but cannot be replayed. Only the last delete can be undone."
            )
            typed = st.text_input("Type its name to confirm")
            if st.form_submit_button("Delete", type="primary"):
                if typed.strip() != name:
                    st.error("That is not its name. Nothing was deleted.")
                    return
                undoing.delete_catalog(name)
                question.ask(Question(runs.on_show()[0]))
                st.rerun()
