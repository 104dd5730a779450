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
        run_panel.live(manifest)
    run_panel.dialogs()


def _form(manifest: Manifest) -> None:
    start = st.session_state.get(
        "form", {"number": 0, "preset": "default", "changes": {}, "models": list(_MODELS)}
    )
    key = f"form{start['number']}"
    preset = st.selectbox(
        "Preset", list(PRESETS), list(PRESETS).index(start["preset"]), key=f"{key}_preset"
    )
    st.caption(
        PRESETS[preset][0]
        if manifest.has_photos
        else "This catalog has ids only, so only the id-based models are trained."
    )
    earlier = start["changes"] if preset == start["preset"] else {}
    changes = settings_form.backbone(preset, earlier, key) if manifest.has_photos else {}
    device, resources = device_form.choose()
    first = runs.active_id(manifest) is None
    models = st.pills(
        "Models to train",
        list(_MODELS),
        selection_mode="multi",
        default=start["models"],
        format_func=_MODELS.__getitem__,
        disabled=first,
        help="Those left out are taken from the model on show.",
        key=f"{key}_models_{manifest.uid}",
    )
    name = st.text_input("Name", placeholder=preset, max_chars=80)
    with st.expander("Settings", expanded=bool(start["changes"])):
        changes |= settings_form.changes(preset, earlier, key)
    request = requests.training(
        manifest.name,
        preset=preset,
        changes=changes,
        models=None if first else models,
        device=device,
        resources=resources,
        name=name,
    )
    if st.button("Start training", type="primary", icon=":material/play_arrow:", width="stretch"):
        st.session_state["watched"] = control.start(request).id
    st.caption("The same from a terminal")
    st.code(requests.command(request), language=None, wrap_lines=True)
