"""A vote's result and its invitation, as HTML."""

import time

import segno
from markupsafe import Markup

from garmrec.evaluation.votes.tally import Tally
from garmrec.report import html, pictures
from garmrec.workspace import votes
from garmrec.workspace.votes import Vote

_DISLIKED_SHOWN = 6


def title(vote: Vote) -> str:
    return f"{vote.first.name} against {vote.second.name}"


def started(vote: Vote) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(vote.started))


def result(tally: Tally) -> Markup:
    """The verdict, the win rate and the outfits found bad. It can be kept as a slide."""
    vote, disliked = tally.vote, tally.disliked(_DISLIKED_SHOWN)
    stored = votes.pictures(vote, (item for outfit in disliked for item in outfit.items))
    shown = {
        item: pictures.Shown(*vote.items[item], pictures.uri(picture))
        for item, picture in stored.items()
    }
    return html.render("vote_result", tally=tally, vote=vote, disliked=disliked, shown=shown)


def invitation(link: str, *, large: bool) -> Markup:
    """A QR code for the link. It is dark on white in any theme, which every camera reads."""
    code = segno.make(link, error="m", micro=False).svg_data_uri(light="#fff", omitsize=True)
    return html.render("vote_invitation", code=code, large=large)
