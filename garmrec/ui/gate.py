"""Who may reach the server, and under which address. It stands in front of every request."""

import ipaddress
import re
import secrets
import sys
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from garmrec.errors import GarmrecError

#: Tells browsers apart, so that each gets only its own uploads back. It admits nobody.
VISITOR_COOKIE = "garmrec-visitor"
#: A vote's page is at this path, followed by its id.
VOTE_PATH = "/vote/"
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_MOST_CAUSES_TOLD = 20
_MAX_FORM_BYTES = 1024
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>garmrec</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="font:16px system-ui;color-scheme:light dark;max-width:22rem;margin:20vh auto">
<h1>garmrec</h1><form method="post"><p><label>The secret that your host gave you<br>
<input name="secret" type="password" autofocus style="font:inherit;width:100%"></label></p>
<p>{problem}</p><button style="font:inherit">Sign in</button></form></body></html>"""


@dataclass(frozen=True)
class Sharing:
    """The two secrets of a shared app. They last as long as the server."""

    owner: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    guest: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    #: Browsers send a host's cookies to all its ports, so each server names its own.
    cookie: str = field(default_factory=lambda: f"garmrec-{secrets.token_hex(3)}")
    #: Where a proxy shows the app, if one does.
    public: PublicUrl | None = None

    @property
    def prefix(self) -> str:
        """The path that the app's own paths follow in a browser."""
        return self.public.prefix if self.public else ""

    @property
    def is_secure(self) -> bool:
        """Whether browsers reach the app over TLS, and so must send its secret no other way."""
        return self.public is not None and self.public.is_secure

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
        self._prefix = sharing.prefix if sharing else ""
        self._causes_told: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(_without_prefix(scope, self._prefix))

        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({"X-Frame-Options": "DENY", "Referrer-Policy": "same-origin"})
                if _is_first_page(request):
                    terms = f"Path={self._prefix or '/'}; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", f"{VISITOR_COOKIE}={new_visitor_id()}; {terms}")
            await send(message)

        refusal = await self._refusal(request, receive)
        if refusal is None:
            await self.app(request.scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refusal(scope, receive, send_unframed)

    async def _refusal(self, request: HTTPConnection, receive: Receive) -> Response | None:
        if cause := self._why_foreign(request):
            self._tell_the_host(cause)
            return PlainTextResponse(cause, 403)
        if self.sharing is None:
            return None
        offered = request.query_params.get("secret")
        if offered is None and self.sharing.role(request.cookies.get(self.sharing.cookie)):
            return None
        if request.scope.get("method") == "POST":
            offered = await _secret_in_form(receive)
        if offered and self.sharing.role(offered):
            return _welcome(request, self.sharing, offered)
        return HTMLResponse(
            _SIGN_IN.format(problem="" if offered is None else "That is not the secret."), 401
        )

    def _why_foreign(self, request: HTTPConnection) -> str | None:
        """Why the request is not from one of the app's own pages, on a machine that may see it."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        public = self.sharing.public if self.sharing else None
        own = {f"http://{host}".casefold(), f"https://{host}".casefold(), public and public.origin}
        if origin is not None and origin.casefold() not in own:
            remedy = f"If that is your proxy, start garmrec with --public-url {origin[:200]}"
            if public:
                remedy = f"Its public URL is {public}"
            return (
                f"garmrec refused a request from a page of {origin[:200]}, another site. {remedy}"
            )
        client = request.client.host if request.client else ""
        if self.sharing is None and not _is_local(host, client):
            return (
                f"garmrec refused a request for {host[:200]} from {client}. It answers this "
                "machine only, as localhost. See --share, and --public-url for a proxy."
            )
        return None

    def _tell_the_host(self, cause: str) -> None:
        """A browser shows a blank page when a script or a websocket is refused, so say it here."""
        if cause not in self._causes_told and len(self._causes_told) < _MOST_CAUSES_TOLD:
            self._causes_told.add(cause)
            print(re.sub(r"[^ -~]", "?", cause), file=sys.stderr, flush=True)


def new_visitor_id() -> str:
    return secrets.token_urlsafe(24)


def _without_prefix(scope: Scope, prefix: str) -> Scope:
    """Some proxies take their path off a request, and others leave it on."""
    path, prefix = scope["path"], unquote(prefix)
    if not prefix or not path.startswith(f"{prefix}/"):
        return scope
    own = path.removeprefix(prefix)
    return {**scope, "path": own, "raw_path": quote(own).encode()}


async def _secret_in_form(receive: Receive) -> str:
    body = b""
    while len(body) < _MAX_FORM_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return parse_qs(body[:_MAX_FORM_BYTES].decode(errors="replace")).get("secret", [""])[0].strip()


def _welcome(request: HTTPConnection, sharing: Sharing, secret: str) -> Response:
    """Trade a secret for a cookie, and lead on to the address that was asked for."""
    path = request.scope["path"]
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "secret"])
    # With two slashes in front, a browser would take the path for another site.
    target = f"{sharing.prefix}/{quote(path.lstrip('/'))}"
    welcome = RedirectResponse(f"{target}?{query}" if query else target, 303)
    # The host who tries the guests' link stays the host.
    if sharing.role(request.cookies.get(sharing.cookie)) != "owner":
        welcome.set_cookie(
            sharing.cookie,
            secret,
            path=sharing.prefix or "/",
            secure=sharing.is_secure,
            httponly=True,
            samesite="lax",
        )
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


_FORM = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9._-]+|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<prefix>(?:/[\w.~@%+-]+)*)/?",
    re.ASCII | re.IGNORECASE,
)
_USUAL_PORTS = {"http": "80", "https": "443"}


class PublicUrl(NamedTuple):
    """`origin` is as a browser sends it, and `prefix` is a path with no slash at its end."""

    origin: str
    prefix: str

    @classmethod
    def parse(cls, text: str) -> PublicUrl:
        found = _FORM.fullmatch(text.strip())
        if found is None:
            raise GarmrecError(
                f"{text!r} cannot be the public URL. Give it as people type it into a browser, "
                "such as https://hub.example.org/user/anna/proxy/8501/"
            )
        scheme, port = found["scheme"].lower(), found["port"]
        named_port = "" if port in (None, _USUAL_PORTS[scheme]) else f":{port}"
        return cls(f"{scheme}://{found['host'].lower()}{named_port}", found["prefix"])

    @property
    def is_secure(self) -> bool:
        return self.origin.startswith("https:")

    def __str__(self) -> str:
        return self.origin + self.prefix
