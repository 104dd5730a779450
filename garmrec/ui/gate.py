"""Who may reach the server at all. It stands in front of every request and websocket."""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: Tells browsers apart, so that each gets only its own uploads back. It admits nobody.
VISITOR_COOKIE = "garmrec-visitor"
#: A vote's page is at this path, followed by its id.
VOTE_PATH = "/vote/"
_VOTE_PAGE = re.compile(VOTE_PATH + "[0-9a-f-]{1,40}")
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>garmrec</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="font:16px system-ui;color-scheme:light dark;max-width:22rem;margin:20vh auto">
<h1>garmrec</h1><form method="post" action="/"><p><label>The secret that your host gave you<br>
<input name="secret" type="password" autofocus style="font:inherit;width:100%"></label></p>
<p>{problem}</p><button style="font:inherit">Sign in</button></form></body></html>"""


@dataclass(frozen=True)
class Sharing:
    """The two secrets of a shared app. They last as long as the server."""

    owner: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    guest: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    #: Browsers send a host's cookies to all its ports, so each server names its own.
    cookie: str = field(default_factory=lambda: f"garmrec-{secrets.token_hex(3)}")

    def role(self, secret: str | None) -> str | None:
        """owner, guest, or None for a wrong secret."""
        given = (secret or "").encode(errors="replace")
        return next(
            (
                r
                for r in ("owner", "guest")
                if secrets.compare_digest(given, getattr(self, r).encode())
            ),
            None,
        )


class Gate:
    """Unshared: this machine only, by its own name. Shared: anyone who has a secret."""

    def __init__(self, app: ASGIApp, sharing: Sharing | None) -> None:
        self.app, self.sharing = app, sharing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({"X-Frame-Options": "DENY", "Referrer-Policy": "same-origin"})
                if _is_first_page(HTTPConnection(scope)):
                    cookie = f"{VISITOR_COOKIE}={new_visitor_id()}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        refusal = (
            None
            if scope["type"] == "lifespan"
            else await self._refusal(HTTPConnection(scope), receive)
        )
        if refusal is None:
            await self.app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refusal(scope, receive, send_unframed)

    async def _refusal(self, request: HTTPConnection, receive: Receive) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin.casefold() not in (
            f"http://{host}".casefold(),
            f"https://{host}".casefold(),
        ):
            return PlainTextResponse("garmrec does not answer pages of other sites.", 403)
        if self.sharing is None:
            near = _is_local(host, request.client.host if request.client else "")
            return (
                None
                if near
                else PlainTextResponse("garmrec answers on localhost only. See --share.", 403)
            )
        offered = request.query_params.get("secret")
        if offered is None and self.sharing.role(request.cookies.get(self.sharing.cookie)):
            return None
        if request.scope.get("method") == "POST" and request.scope["path"] == "/":
            body = b""
            while len(body) < 1024:
                message = await receive()
                body += message.get("body", b"")
                if not message.get("more_body"):
                    break
            offered = parse_qs(body[:1024].decode(errors="replace")).get("secret", [""])[0].strip()
        if offered and self.sharing.role(offered):
            return _welcome(request, self.sharing, offered)
        return HTMLResponse(
            _SIGN_IN.format(problem="" if offered is None else "That is not the secret."), 401
        )


def new_visitor_id() -> str:
    return secrets.token_urlsafe(24)


def _welcome(request: HTTPConnection, sharing: Sharing, secret: str) -> Response:
    """Trade a secret for a cookie. A vote's link leads on to the vote, and any other to the app."""
    path = request.scope["path"]
    is_vote = _VOTE_PAGE.fullmatch(path) is not None
    welcome = RedirectResponse(path if is_vote else "/", 303)
    # A host who tries the voters' link stays the host.
    if not (is_vote and sharing.role(request.cookies.get(sharing.cookie)) == "owner"):
        welcome.set_cookie(sharing.cookie, secret, httponly=True, samesite="lax")
    return welcome


def _is_first_page(request: HTTPConnection) -> bool:
    wants_page = "text/html" in request.headers.get("accept", "")
    return wants_page and VISITOR_COOKIE not in request.cookies


def _is_local(host: str, client: str) -> bool:
    try:
        named = urlsplit(f"//{host}")
        return (
            named.hostname in LOCAL_NAMES
            and named.username is None
            and ipaddress.ip_address(client).is_loopback
        )
    except ValueError:
        return False
