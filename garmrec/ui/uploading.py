"""A photo of the user's own. It stays in their tab's session and is written nowhere."""

import io

import streamlit as st

from garmrec.errors import PhotoError
from garmrec.recommender.answer import Garment
from garmrec.recommender.recommender import Recommender
from garmrec.report import pictures
from garmrec.ui import question, widgets
from garmrec.ui.question import Question, Upload
from garmrec.vision import decode


def button() -> None:
    """Upload a file or use the camera."""
    # New keys close the menu and empty the uploader, so that the same file can be chosen again.
    key = f"upload_{st.session_state.get('uploads', 0)}"
    with st.popover("Your photo", icon=":material/add_a_photo:", key=f"{key}_menu"):
        limits = (
            f"JPEG, PNG, WebP, HEIC, AVIF or TIFF, up to {decode.MAX_PIXELS // 10**6} megapixels"
        )
        st.file_uploader(limits, key=key, on_change=_take, args=(key,))
        if st.toggle("Use the camera"):
            st.camera_input(
                "Hold the garment flat",
                key=f"{key}_camera",
                on_change=_take,
                args=(f"{key}_camera",),
            )


def problem() -> None:
    """Say why the last file was refused, if it was."""
    if cause := st.session_state.pop("upload_problem", None):
        st.error(widgets.literal(cause))


def garment(recommender: Recommender, asked: Question, upload: Upload) -> Garment | None:
    """The uploaded garment; None while the user has yet to say whether to go on."""
    made_under = (recommender.token, asked.slot, upload.crop, upload.clean)
    if upload.seen is None or upload.seen[0] != made_under:
        with st.spinner("Looking at your photo. The first time, this loads a 90 MB model."):
            upload.seen = (
                made_under,
                recommender.photo(upload.photo, asked.slot, crop=upload.crop, clean=upload.clean),
            )
    seen: Garment = upload.seen[1]
    if seen.looks_like != asked.slot and not upload.accepted:
        with st.container(horizontal=True, vertical_alignment="center"):
            if seen.looks_like is None:
                st.warning("This picture does not seem to show a garment.")
            else:
                st.info(f"This looks like {_a(seen.looks_like)}, not {_a(asked.slot)}.")
                st.button(
                    f"Start from {_a(seen.looks_like)}",
                    type="primary",
                    on_click=asked.start_from,
                    args=(seen.looks_like, "", upload),
                )
            st.button("Go on anyway", on_click=setattr, args=(upload, "accepted", True))
        if seen.looks_like is None:
            return None
    return seen


def adjustments(upload: Upload) -> None:
    """Crop the photo, or keep its backdrop."""
    with st.popover("Crop or keep the original", icon=":material/crop:", width="stretch"):
        box = [round(100 * edge) for edge in upload.crop or (0, 0, 1, 1)]
        with widgets.plainly():
            st.image(
                pictures.uri(
                    decode.encode(
                        decode.cropped(decode.decode(upload.photo), upload.crop), quality=80
                    )
                ),
                width=220,
            )
        for axis, label in enumerate(("Left and right", "Top and bottom")):

            def crop(edges: tuple[int, int], axis: int = axis) -> None:
                box[axis::2] = edges
                upload.crop = [edge / 100 for edge in box]

            st.slider(
                label,
                0,
                100,
                format="%d%%",
                **widgets.bound(f"crop_{axis}", tuple(box[axis::2]), crop),
            )
        st.toggle(
            "Keep the backdrop",
            **widgets.bound(
                "unclean", not upload.clean, lambda on: setattr(upload, "clean", not on)
            ),
        )


def _take(key: str) -> None:
    if (file := st.session_state[key]) is None:
        return
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    try:
        lossless = io.BytesIO()
        decode.decode(file.getvalue()).save(lossless, "PNG", compress_level=1)
    except PhotoError as error:
        st.session_state["upload_problem"] = f"{file.name}: {error}"
    else:
        question.current().start_from("top", upload=Upload(lossless.getvalue()))


def _a(slot: str) -> str:
    return slot if slot == "shoes" else f"a {slot}"
