"""A photo of the user's own. It stays in the server's memory and is written nowhere."""

import io

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from garmrec.errors import GarmrecError, PhotoError
from garmrec.recommender.answer import Garment
from garmrec.recommender.method import Method
from garmrec.report import html, pictures, pieces
from garmrec.ui import question, views, widgets
from garmrec.ui.question import Question, Upload
from garmrec.vision import decode


def button() -> None:
    """Upload a file or use the camera."""
    file, camera = widgets.file_taker("upload", _take), widgets.file_taker("camera", _take)
    menu = f"menu_{file['key']}_{camera['key']}"
    with st.popover("Your photo", icon=":material/add_a_photo:", key=menu):
        limits = (
            f"JPEG, PNG, WebP, HEIC, AVIF or TIFF, up to {decode.MAX_PIXELS // 10**6} megapixels"
        )
        st.file_uploader(limits, **file)
        if st.toggle("Use the camera"):
            st.camera_input("Wear the garment, or hold it flat", **camera)


def problem() -> None:
    """Say why the last file was refused, if it was."""
    if cause := st.session_state.pop("upload_problem", None):
        st.error(widgets.literal(cause))


def garment(method: Method, asked: Question, upload: Upload) -> Garment | None:
    """The uploaded garment; None while the user has yet to say whether to go on."""
    if upload.photo is None:
        raise GarmrecError(
            "This link is about an uploaded photo that is not here. A photo is shown only in the "
            "browser that uploaded it, and only until the app stops. Upload one, or pick a top."
        )
    made_under = (upload.id, method.token, asked.slot, upload.crop, upload.clean)
    if st.session_state.get("seen", (None,))[0] != made_under:
        with st.spinner("Looking at your photo. The first time, this loads a 90 MB model."):
            st.session_state["seen"] = (
                made_under,
                method.photo(upload.photo, asked.slot, crop=upload.crop, clean=upload.clean),
            )
    seen: Garment = st.session_state["seen"][1]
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


def piece_chooser(asked: Question, upload: Upload, seen: Garment) -> None:
    """Where the photo shows several pieces, a tap starts from another."""
    if upload.photo is None or len(seen.pieces) < 2:
        return

    def choose(act: views.Act) -> None:
        if act["slot"] in seen.pieces:
            upload.accepted = True
            asked.start_from(act["slot"], upload=upload)

    photo = decode.cropped(decode.decode(upload.photo), upload.crop)
    views.view(pieces.chooser(photo, seen), "pieces", choose)


def adjustments(upload: Upload) -> None:
    """Crop the photo by dragging on it, or keep its backdrop."""
    if upload.photo is None:
        return
    is_open = st.session_state.get("cropping", False)
    st.button(
        "Crop or keep the original",
        icon=":material/expand_less:" if is_open else ":material/crop:",
        width="stretch",
        key="crop_button",
        on_click=st.session_state.__setitem__,
        args=("cropping", not is_open),
    )
    if not is_open:
        return

    def crop(act: views.Act) -> None:
        upload.crop = question.crop_of(str(act["box"]))

    photo = decode.decode(upload.photo)
    markup = html.render(
        "crop",
        src=pictures.uri(decode.encode(photo, quality=80)),
        shape=photo.width / photo.height,
        crop=upload.crop,
    )
    views.view(markup, "crop", crop)
    st.toggle(
        "Keep the backdrop",
        **widgets.bound("unclean", not upload.clean, lambda on: setattr(upload, "clean", not on)),
    )


def _take(file: UploadedFile) -> None:
    try:
        lossless = io.BytesIO()
        decode.decode(file.getvalue()).save(lossless, "PNG", compress_level=1)
    except PhotoError as error:
        st.session_state["upload_problem"] = f"{file.name}: {error}"
    else:
        question.current().start_from("top", upload=Upload.of(lossless.getvalue()))


def _a(slot: str) -> str:
    return slot if slot == "shoes" else f"a {slot}"
