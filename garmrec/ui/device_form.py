"""Choosing where a run is to go: a device of this machine, or Slurm."""

import os
from functools import partial
from typing import Any

import streamlit as st

from garmrec import slurm
from garmrec.errors import GarmrecError
from garmrec.jobs import placement
from garmrec.jobs.placement import MOST_PROCESSES, Resources
from garmrec.slurm import partitions
from garmrec.ui import widgets
lazy from garmrec import devices
lazy from garmrec.devices import Device

_SLURM, _ANY = "slurm", "Any"


def choose(*, in_a_row: bool = False) -> tuple[str, Resources]:
    """The device and the resources. The choices last while the tab does, on every page."""
    found = _devices()
    # A label changes with the free memory, and the choice stays.
    names = {one.id: one.label for one in found if not one.problem}
    notes = [f"{one.id} cannot be used. {one.problem}" for one in found if one.problem]
    usual = None
    if placement.has_slurm():
        try:
            usual = placement.usual()
            names[_SLURM] = "Slurm cluster"
        except GarmrecError as error:
            notes.append(f"Slurm cannot be used. {error}")
    if st.session_state.get("device") not in names:
        st.session_state["device"] = next(iter(names))
    device = st.selectbox(
        "Device", **widgets.by_id(names), **_kept("device"), width=230 if in_a_row else "stretch"
    )
    if usual and device == _SLURM:
        chosen = "auto", _on_slurm(usual, in_a_row)
    else:
        chosen = _on_this_machine(device, names, in_a_row)
    for note in notes:
        st.caption(widgets.literal(note))
    return chosen


def _on_this_machine(device: str, usable: dict[str, str], in_a_row: bool) -> tuple[str, Resources]:
    if device == "cpu":
        label, most = "Processes", min(os.process_cpu_count() or 1, MOST_PROCESSES)
    else:
        label, most = "GPUs", sum(name.startswith("cuda") for name in usable)
    if most < 2:
        return device, Resources()
    count = st.number_input(
        label,
        1,
        most,
        help="A training shares each batch among them. A sweep gives each its own variants.",
        width=130 if in_a_row else "stretch",
        **_kept(f"local_{label}", 1),
    )
    if count == 1:
        return device, Resources()
    return ("cpu" if device == "cpu" else "cuda"), Resources(gpus=count)


def _on_slurm(usual: Resources, in_a_row: bool) -> Resources:
    offered = {one.name: one for one in partitions.listed(slurm.chosen_cluster())}
    if st.session_state.get("slurm_partition") not in offered:
        st.session_state["slurm_partition"] = usual.partition
    partition = st.selectbox(
        "Partition", list(offered), width=150 if in_a_row else "stretch", **_kept("slurm_partition")
    )
    with st.container(horizontal=True, width=280 if in_a_row else "stretch"):
        gpus = st.number_input(
            "GPUs",
            0,
            MOST_PROCESSES,
            help="On one node; 0 takes the CPU. Each task of a sweep gets this many.",
            **_kept("slurm_gpus", usual.gpus),
        )
        time = st.text_input(
            "Time limit",
            max_chars=20,
            help="Such as 90m, 4h or 2d. A run that needs longer queues again, and goes on.",
            **_kept("slurm_time", usual.time),
        )
    gpu_type = None
    if gpus and (types := sorted(offered[partition].gpu_types)):
        if st.session_state.get("slurm_gpu_type") not in types:
            st.session_state["slurm_gpu_type"] = _ANY
        width: Any = 130 if in_a_row else "stretch"
        gpu_type = st.selectbox("GPU type", [_ANY, *types], width=width, **_kept("slurm_gpu_type"))
    return Resources(gpus, _SLURM, partition, time, gpu_type=None if gpu_type == _ANY else gpu_type)


def _kept(name: str, default: Any = None) -> dict[str, Any]:
    """Arguments that make a widget's value outlive the page that shows it."""
    value = st.session_state.get(name, default)
    return widgets.bound(f"{name}_box", value, partial(st.session_state.__setitem__, name))


@st.cache_resource(ttl=30, show_spinner=False)
def _devices() -> list[Device]:
    return devices.listed()
