"""Download a catalog or a run as a pack, and unpack one from another machine."""

import shlex
from pathlib import Path
from typing import Any

import streamlit as st

from garmrec.catalog import sources
from garmrec.errors import GarmrecError
from garmrec.ui import access, question, widgets
from garmrec.ui.question import Question
from garmrec.workspace import atomic, runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.jobs.packs import archive, arrival, departure
lazy from garmrec.jobs.packs.arrival import Unpacked

#: A download passes through the server's memory. The command has no such limit.
_MOST_BYTES = 1024**3


def show(manifest: Manifest) -> None:
    """The two halves of a move."""
    left, right = st.columns(2, gap="large")
    with left, widgets.plainly():
        st.subheader("Pack", anchor=False)
        finished = [run for run in runs.listed(manifest) if run.state == "done"]
        choices = {"": f"All of {manifest.name}"}
        choices |= {run.id: f"One run: {run.name} · {run.id}" for run in finished}
        run_id = st.selectbox("What to pack", **widgets.by_id(choices))
        download(manifest, run_id or None)
    with right, widgets.plainly():
        st.subheader("Unpack", anchor=False)
        _unpack_form()


def download(manifest: Manifest, run_id: str | None) -> None:
    """A button that makes the pack when it is pressed, and the command that does the same."""
    access.require_owner()
    file_name = "-".join(filter(None, [manifest.name, run_id])) + archive.SUFFIX

    def pack() -> bytes:
        with atomic.scratch() as folder:
            return departure.pack(
                manifest.name, folder / file_name, run_id=run_id
            ).file.read_bytes()

    st.write(
        "The run alone. It joins any catalog that holds the same data."
        if run_id
        else "The photos and outfits, with the finished runs, the profiles, the cases and the "
        "flags. Votes and unfinished runs stay here."
    )
    size = departure.size(manifest, run_id)
    if size > _MOST_BYTES:
        st.info(f"At about {size / 1024**3:.1f} GB this is too large to download. Use the command.")
    else:
        st.download_button(
            f"Download the pack (about {max(1, size / 1024**2):,.0f} MB)",
            pack,
            file_name,
            "application/octet-stream",
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
    words = ["garmrec", "pack", manifest.name, "--out", file_name]
    st.caption("The same from a terminal")
    st.code(shlex.join(words + (["--run", run_id] if run_id else [])), None, wrap_lines=True)


def _unpack_form() -> None:
    st.write("Nothing that is here is overwritten, and nothing in a pack is run.")
    with st.form("unpack", border=False):
        upload = st.file_uploader("A pack")
        path = st.text_input(
            "Or the path of a pack", placeholder="On the machine that runs garmrec"
        )
        name = st.text_input(
            "Catalog's name",
            placeholder="As in the pack",
            max_chars=60,
            help="What to call the pack's catalog. For a run alone, the catalog that it joins.",
        )
        is_pressed = st.form_submit_button("Unpack", type="primary")
    if is_pressed:
        unpacked = _unpack(upload, path.strip().strip('"'), name.strip() or None)
        question.ask(Question(unpacked.catalog))
        st.session_state.update(data_tab="Browse", watched=unpacked.packed_on_show)
        widgets.tell(unpacked.described())
        if unpacked.packed_on_show not in (None, unpacked.on_show):
            widgets.tell("Another run is on show. The Train page can show the pack's instead.")
        st.rerun()


def _unpack(upload: Any, path: str, name: str | None) -> Unpacked:
    access.require_owner()
    if bool(upload) == bool(path):
        raise GarmrecError("Give either a file or a path.")
    with widgets.working() as progress, atomic.scratch() as folder:
        file = folder / "upload" if upload else Path(path).expanduser()
        if upload:
            with sources.writing():
                file.write_bytes(upload.getvalue())
        return arrival.unpack(file, name=name, progress=progress)
