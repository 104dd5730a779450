"""A photo of the user's own. It stays in the server's memory, unless a case or a flag keeps it."""

import io
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from garmrec.errors import GarmrecError, PhotoError
from garmrec.query import Photo, Piece
from garmrec.recommender.answer import Garment
from garmrec.recommender.method import Method
from garmrec.report import html, pictures, pieces
from garmrec.ui import address, question, views, widgets
from garmrec.ui.question import Question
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


def garment(method: Method, asked: Question, photo: Photo) -> Garment | None:
    """The uploaded garment; None while the user has yet to say whether to go on."""
    if not photo.data:
        raise GarmrecError(
            "This link is about an uploaded photo that is not here. A photo is shown only in the "
            "browser that uploaded it, and only until the app stops. Upload one, or pick a top."
        )
    start = asked.query.start
    with st.spinner("Looking at your photo. The first time, this loads a 90 MB model."):
        # While the tab holds the garment, the method need not look at the photo again.
        seen = st.session_state["seen"] = method.garment(start)
    if not _shows_what_is_meant(seen, start) and asked.accepted != start:
        with st.container(horizontal=True, vertical_alignment="center"):
            if seen.looks_like is None:
                st.warning("This picture does not seem to show a garment.")
            else:
                st.info(f"This looks like {_a(seen.looks_like)}, not {_a(start.slot)}.")
                st.button(
                    f"Start from {_a(seen.looks_like)}",
                    type="primary",
                    on_click=asked.start_from,
                    args=(seen.looks_like, "", photo),
                )
            st.button("Go on anyway", on_click=setattr, args=(asked, "accepted", start))
        if seen.looks_like is None:
            return None
    return seen


def _shows_what_is_meant(seen: Garment, start: Piece) -> bool:
    """An upload is taken for a top. Once a piece or a crop is chosen, any piece in it will do."""
    is_chosen = start.slot != "top" or bool(start.photo and start.photo.crop)
    if is_chosen and seen.looks_like and start.slot in seen.pieces:
        return True
    return seen.looks_like == start.slot


def piece_chooser(asked: Question, photo: Photo, seen: Garment) -> None:
    """Where the photo shows several pieces, a tap starts from another."""

    def choose(act: views.Act) -> None:
        if act["slot"] in seen.pieces:
            asked.start_from(act["slot"], photo=photo)
            asked.accepted = asked.query.start

    if len(seen.pieces) > 1:
        picture = decode.cropped(decode.decode(photo.data), photo.crop)
        views.view(pieces.chooser(picture, seen), "pieces", choose)


def adjustments(asked: Question, photo: Photo) -> None:
    """Crop the photo by dragging on it, or keep its backdrop."""
    if not photo.data:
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

    def adjust(**changes: Any) -> None:
        if (start := asked.query.start).photo:
            asked.start_from(start.slot, photo=replace(start.photo, **changes))

    picture = decode.decode(photo.data)
    markup = html.render(
        "crop",
        src=pictures.uri(decode.encode(picture, quality=80)),
        shape=picture.width / picture.height,
        crop=photo.crop,
    )
    views.view(markup, "crop", lambda act: adjust(crop=address.crop_of(str(act["box"]))))
    keeping = widgets.bound("unclean", not photo.clean, lambda on: adjust(clean=not on))
    st.toggle("Keep the backdrop", **keeping)


def _take(file: UploadedFile) -> None:
    try:
        lossless = io.BytesIO()
        decode.decode(file.getvalue()).save(lossless, "PNG", compress_level=1)
    except PhotoError as error:
        st.session_state["upload_problem"] = f"{file.name}: {error}"
    else:
        question.current().start_from("top", photo=question.held(Photo(lossless.getvalue())))


def _a(slot: str) -> str:
    return slot if slot == "shoes" else f"a {slot}"
