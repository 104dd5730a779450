"""The Train page."""

import streamlit as st

from garmrec import parts
from garmrec.errors import GarmrecError
from garmrec.jobs import control, requests
from garmrec.presets import PRESETS
from garmrec.ui import choosers, device_form, run_panel, widgets
from garmrec.ui.train import settings_form
from garmrec.workspace import runs
from garmrec.workspace.catalogs import Manifest

_MODELS = parts.models()
#: The form can be longer than the window, so what is wrong with it sticks to the window's edge.
_IN_VIEW = """<style>
[data-testid=stLayoutWrapper]:has(> .st-key-problem) {
  position: sticky; bottom: 8px; z-index: 1; border-radius: 8px; backdrop-filter: blur(40px);
}
</style>"""


def show() -> None:
    manifest = choosers.title("Train")
    left, right = st.columns([2, 5], gap="large")
    with left:
        try:
            _form(manifest)
        except GarmrecError as error:
            st.html(_IN_VIEW)
            st.container(key="problem").error(widgets.literal(error))
    with right:
        run_panel.live(manifest, _repeat)
    run_panel.dialogs()


def _form(manifest: Manifest) -> None:
    form = st.session_state.setdefault("form", settings_form.Form())
    key, presets = f"form{form.id}", list(PRESETS)
    form.preset = st.selectbox("Preset", presets, presets.index(form.preset), key=f"{key}_preset")
    if manifest.has_photos:
        st.caption(PRESETS[form.preset][0])
        changes = settings_form.backbone(form.preset, form.changes, key)
    else:
        st.caption("This catalog has ids only, so only the id-based models are trained.")
        changes = {}
    device, resources = device_form.choose()
    first = runs.active_id(manifest) is None
    form.models = st.pills(
        "Models to train",
        list(_MODELS),
        selection_mode="multi",
        default=list(_MODELS) if first else form.models,
        format_func=_MODELS.__getitem__,
        disabled=first,
        help="Those left out are taken from the model on show.",
        key=f"{key}_models_{manifest.uid}",
    )
    name = st.text_input(
        "Name",
        placeholder=form.preset,
        max_chars=runs.MAX_NAME,
        key="run_name",
        persist_state="session",
    )
    with st.expander("Settings", expanded=form.opens_settings):
        form.changes = changes | settings_form.changes(form.preset, form.changes, key)
    request = requests.training(
        manifest.name,
        preset=form.preset,
        changes=form.changes,
        models=None if first else form.models,
        device=device,
        resources=resources,
        name=name,
    )
    if st.button("Start training", type="primary", icon=":material/play_arrow:", width="stretch"):
        st.session_state["watched"] = control.start(request).id
    st.caption("The same from a terminal")
    st.code(requests.command(request), language=None, wrap_lines=True)


def _repeat(run: runs.Run) -> None:
    changes = requests.differences(run)
    st.session_state["form"] = settings_form.Form(run.preset, changes, run.models, bool(changes))
    widgets.tell("Its settings are in the form. Change what you like, and start.")
