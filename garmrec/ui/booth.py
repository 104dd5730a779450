"""The voter's page and its two requests. It stands behind the gate, and in front of Streamlit.

Nothing that it sends names a contender, an item or a count of other voters' ballots.
"""

import json
import secrets
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from garmrec.errors import GarmrecError
from garmrec.evaluation.votes.blinding import ANSWERS, UnknownPairError, Voter
from garmrec.report import html
from garmrec.ui import access
from garmrec.ui.gate import VOTE_PATH
from garmrec.workspace import votes
lazy from garmrec.report.pictures import uri

#: Tells voters apart. It outlasts the browser's session and the server, and admits nobody.
VOTER_COOKIE = "garmrec-voter"
_COOKIE_SECONDS = 365 * 24 * 3600
_PAIRS_AT_ONCE = 8
_MAX_BODY_BYTES = 256
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'",
}

Endpoint = Callable[[Request], Awaitable[Response]]


class _BadRequestError(GarmrecError):
    """A request that the page would not have made."""


class Booth:
    """Answers the requests under `VOTE_PATH`, and passes all others on."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        page = VOTE_PATH + "{vote}"
        self.router = Router(
            [
                Route(page, _plainly(_page)),
                Route(f"{page}/pairs", _plainly(_pairs)),
                Route(f"{page}/answers", _plainly(_answer), methods=["POST"]),
            ]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_ours = scope["type"] == "http" and scope["path"].startswith(VOTE_PATH)
        await (self.router if is_ours else self.app)(scope, receive, send)


def _plainly(endpoint: Endpoint) -> Endpoint:
    """An endpoint whose refusals are one sentence, which the page shows."""

    async def respond(request: Request) -> Response:
        try:
            response = await endpoint(request)
        except (_BadRequestError, ClientDisconnect) as error:
            response = PlainTextResponse(str(error), 400)
        except votes.GoneError as error:
            response = PlainTextResponse(str(error), 404)
        except votes.NotTakenError as error:
            response = PlainTextResponse(str(error), 409)
        except UnknownPairError as error:
            response = PlainTextResponse(str(error), 422)
        except GarmrecError:  # its text may name a stored file, which is the host's business
            response = PlainTextResponse("The host cannot read or store this vote.", 503)
        response.headers.update(_HEADERS)
        return response

    return respond


async def _page(request: Request) -> Response:
    """The page is the same for every vote. If the vote is gone, its first request says so."""
    try:
        drawn, status = (await run_in_threadpool(_vote, request)).drawn, 200
    except votes.GoneError:
        drawn, status = False, 404
    response = HTMLResponse(_page_text(drawn=drawn), status)
    if not request.cookies.get(VOTER_COOKIE):
        response.set_cookie(
            VOTER_COOKIE,
            secrets.token_urlsafe(24),
            max_age=_COOKIE_SECONDS,
            path=access.in_browser(VOTE_PATH),
            httponly=True,
            samesite="lax",
        )
    return response


async def _pairs(request: Request) -> Response:
    return JSONResponse(await run_in_threadpool(_next_pairs, request))


async def _answer(request: Request) -> Response:
    token, answer = await _sent_answer(request)
    counted = await run_in_threadpool(lambda: _voter(request).answer(token, answer))
    return JSONResponse({"counted": counted})


def _next_pairs(request: Request) -> dict[str, object]:
    """The voter's next unanswered pairs, from after the last one that the page holds."""
    voter, after = _voter(request), request.query_params.get("after", "")
    waiting, total = voter.waiting(), len(voter.vote.pairs)
    later = [token for token in waiting if token > after]
    pairs = [
        {
            "token": pair.token,
            "top": uri(pair.top),
            "left": [uri(picture) for picture in pair.left],
            "right": [uri(picture) for picture in pair.right],
        }
        for pair in map(voter.blinded, later[:_PAIRS_AT_ONCE])
    ]
    more = len(later) > len(pairs)
    return {"pairs": pairs, "more": more, "answered": total - len(waiting), "total": total}


async def _sent_answer(request: Request) -> tuple[str, str]:
    """The token and the answer. A form on another site cannot send this type of content."""
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise _BadRequestError("An answer is sent as JSON.")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise _BadRequestError(f"An answer has at most {_MAX_BODY_BYTES} bytes.")
    try:
        sent = json.loads(body)
    except ValueError:
        sent = None
    match sent:
        case {"token": str(token), "answer": str(answer)} if answer in ANSWERS:
            return token, answer
    raise _BadRequestError(f"An answer has a token, and one of: {', '.join(ANSWERS)}.")


def _vote(request: Request) -> votes.Vote:
    return votes.find(request.path_params["vote"])


def _voter(request: Request) -> Voter:
    vote, browser = _vote(request), request.cookies.get(VOTER_COOKIE)
    if not browser:
        raise _BadRequestError("Voting needs a cookie. Allow cookies, and reload the page.")
    return Voter(vote, browser)


@cache
def _page_text(*, drawn: bool) -> str:
    script = Path(__file__).with_name("booth.js").read_text(encoding="utf-8")
    style = html.static("booth.css")
    return html.render("booth", drawn=drawn, style=Markup(style), script=Markup(script))
