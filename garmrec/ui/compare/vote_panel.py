"""The Compare page's view of blind votes: the host runs them here, and a guest finds the way in."""

import time
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from garmrec.errors import GarmrecError
from garmrec.evaluation.votes import starting
from garmrec.evaluation.votes.tally import Tally
from garmrec.report import spreadsheet
from garmrec.report import votes as vote_report
from garmrec.ui import access, gate, saving, views, widgets
from garmrec.ui.place import Place
from garmrec.workspace import votes
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.votes import Vote

_PLACE = Place("compare")
_NEW = "new"
_PAIR_COUNTS = (30, starting.DEFAULT_PAIRS, 120, votes.MAX_PAIRS)
_REFRESH_SECONDS = 2
#: A click this soon after Close or Reopen is the second half of a double click.
_DOUBLE_CLICK_SECONDS = 1.0


def panel(manifest: Manifest, first: str, second: str) -> None:
    """Show the catalog's votes. `first` and `second` are the ids of the default contenders."""
    if not access.is_owner():
        _way_in(manifest.uid)
        return
    chosen = _chosen_vote(manifest)
    if chosen == _NEW:
        _new_vote(manifest, first, second)
        return
    try:
        vote = votes.get(manifest.uid, chosen)
        is_open = votes.is_open(vote)
    except GarmrecError as error:
        widgets.warn(error)
        _delete_button(manifest.uid, chosen)
        return
    _controls(vote, manifest, is_open=is_open)
    if not is_open:
        views.view(vote_report.result(Tally(vote)), "vote_result")
    elif _is_tally_hidden(vote):
        with st.columns([1, 2, 1])[1]:
            _live_tally(vote, is_hidden=True)
            _invitation(vote, large=True)
    else:
        tally_column, invitation_column = st.columns([3, 1], gap="large")
        with tally_column:
            _live_tally(vote, is_hidden=False)
        with invitation_column:
            _invitation(vote, large=False)


@st.fragment(run_every=_REFRESH_SECONDS)
def _way_in(catalog_uid: str) -> None:
    """All that a guest sees. It does not name the contenders."""
    if vote := votes.open_one(catalog_uid):
        st.write("A vote is open. You see two outfits at a time, and say which is better.")
        st.link_button("Join the vote", access.in_browser(gate.VOTE_PATH + vote.id), type="primary")
    else:
        st.info("No vote is open on this catalog. When the host starts one, you can join it here.")


def _chosen_vote(manifest: Manifest) -> str:
    """The id of the vote to show, or `_NEW`. An open vote comes first, and rules out a new one."""
    names = {vote_id: _name(manifest, vote_id) for vote_id in votes.ids(manifest.uid)}
    if not names:
        return _NEW
    if open_vote := votes.open_one(manifest.uid):
        names = {open_vote.id: f"Open · {names.pop(open_vote.id)}", **names}
    else:
        names[_NEW] = "Start a new vote"
    with st.container(horizontal=True):
        chosen = _PLACE.select("Vote", "vote", names, width=620)
        if _NEW in names and chosen != _NEW:
            st.button("New vote", icon=":material/add:", on_click=_PLACE.set, args=("vote", _NEW))
    return chosen


def _name(manifest: Manifest, vote_id: str) -> str:
    try:
        vote = votes.get(manifest.uid, vote_id)
    except GarmrecError:
        return f"Cannot be read · {vote_id}"
    return f"{vote_report.started(vote)} · {vote_report.title(vote)}"


def _new_vote(manifest: Manifest, first: str, second: str) -> None:
    st.write(
        "Let people judge. Each voter sees a top in two outfits, without knowing whose they are, "
        "and says which is better."
    )
    names = starting.contenders(manifest)
    if second == first:
        second = starting.STYLISTS
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = _contender_box("First contender", names, first)
        second = _contender_box("Second contender", names, second)
        pairs = st.selectbox(
            "Tops",
            _PAIR_COUNTS,
            _PAIR_COUNTS.index(starting.DEFAULT_PAIRS),
            width=100,
            help="More tops can show a smaller gap. With fewer, more people see each outfit.",
        )
        is_starting = st.button("Start the vote", type="primary")
    st.caption(
        f"A vote takes up to {votes.MAX_VOTERS} voters, and one answer from each for each top. "
        "Voters stop when they like."
    )
    if is_starting:
        with widgets.plainly():
            with st.spinner("Drawing tops"), widgets.working() as progress:
                vote = starting.start(manifest, first, second, pairs=pairs, progress=progress)
                _PLACE.set("vote", vote.id)
            st.rerun()


def _contender_box(label: str, names: dict[str, str], default: str) -> str:
    """A box that follows the page's choice of methods, until the host chooses here."""
    index = list(names).index(default) if default in names else 0
    key = f"vote_{label}_{default}"
    return str(st.selectbox(label, **widgets.by_id(names), index=index, key=key, width=340))


def _controls(vote: Vote, manifest: Manifest, *, is_open: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Close the vote" if is_open else "Reopen",
            icon=":material/lock:" if is_open else ":material/lock_open:",
            key=f"vote_{'close' if is_open else 'reopen'}_{vote.id}",
            on_click=widgets.guarded(_set_open),
            args=(vote, not is_open),
        )
        st.download_button(
            "CSV",
            lambda: spreadsheet.csv(Tally(vote).table()),
            f"vote-{vote.id}.csv",
            "text/csv",
            key=f"vote_csv_{vote.id}",
            icon=":material/download:",
            on_click="ignore",
        )
        saving.exhibit_button(
            "Save for the review",
            f"vote_exhibit_{vote.id}",
            f"Blind vote: {vote_report.title(vote)}",
            lambda: vote_report.result(Tally(vote)),
            f"A blind vote on the catalog {manifest.name}, started {vote_report.started(vote)}.",
        )
        _delete_button(vote.catalog, vote.id)
        if is_open:
            st.toggle(
                "Hide the tally",
                help="The tally shows whose outfits are whose. Hide it from voters.",
                **widgets.bound("vote_hidden", _is_tally_hidden(vote), partial(_hide_tally, vote)),
            )


def _set_open(vote: Vote, is_open: bool) -> None:
    last, st.session_state["vote_switched"] = (
        st.session_state.get("vote_switched"),
        time.monotonic(),
    )
    if last is None or time.monotonic() - last > _DOUBLE_CLICK_SECONDS:
        (votes.reopen if is_open else votes.close)(vote)
        _hide_tally(vote, True)
        _PLACE.set("vote", vote.id)


def _is_tally_hidden(vote: Vote) -> bool:
    """It is, unless this tab has asked for this vote's. So a new link or a restart shows none."""
    return vote.id not in _PLACE.values("tally")


def _hide_tally(vote: Vote, is_hidden: bool) -> None:
    _PLACE.set("tally", "" if is_hidden else vote.id)


def _delete_button(catalog_uid: str, vote_id: str) -> None:
    """A menu that confirms. It belongs to one id, so a second click cannot reach another."""
    with st.popover("Delete", icon=":material/delete:", key=f"vote_delete_menu_{vote_id}"):
        st.write("Its votes go with it. This cannot be undone.")
        st.button(
            "Delete this vote",
            type="primary",
            key=f"vote_delete_{vote_id}",
            on_click=widgets.guarded(votes.delete),
            args=(catalog_uid, vote_id),
        )


@st.fragment(run_every=_REFRESH_SECONDS)
def _live_tally(vote: Vote, *, is_hidden: bool) -> None:
    with widgets.plainly():
        try:
            tally = Tally(vote)
        except votes.GoneError:
            st.rerun()
        if not tally.is_open:  # another tab has closed it
            st.rerun()
        if is_hidden:
            st.subheader(tally.turnout, anchor=False, text_alignment="center")
            if vote.recognisable:
                st.warning(
                    "A contender repeats one piece so often that voters may come to recognise it. "
                    "The tally says which."
                )
        else:
            views.view(vote_report.result(tally), "vote_result")
            st.caption(
                "Let everyone finish before you close the vote. Stopping at the moment that one "
                "side leads makes chance look like a verdict."
            )


def _invitation(vote: Vote, *, large: bool) -> None:
    path = gate.VOTE_PATH + vote.id
    if access.sharing is None:
        st.caption(
            "Only this computer can vote. For a QR code that phones can join by, start with:"
        )
        st.code("garmrec serve --share", language=None)
    else:
        origins = _guest_addresses()
        origin = st.selectbox("Address for guests", origins) if origins[1:] else origins[0]
        link = f"{origin}{path}?secret={access.sharing.guest}"
        views.view(vote_report.invitation(link, large=large), "vote_invitation")
        st.code(link, language=None, wrap_lines=True)
    st.link_button("Vote on this computer", access.in_browser(path), width="stretch")


def _guest_addresses() -> list[str]:
    """Where guests may reach the server. The host's own way comes first, unless it is loopback."""
    own = urlsplit(st.context.url or "")
    is_remote = own.hostname and own.hostname not in gate.LOCAL_NAMES
    proven = [f"{own.scheme}://{own.netloc}{access.in_browser('')}"] if is_remote else []
    return list(dict.fromkeys([*proven, *access.guest_addresses]))
