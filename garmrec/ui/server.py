"""Start the app."""

import socket
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import psutil
import streamlit as st
from starlette.middleware import Middleware

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.ui import access, navigation, warm_up
from garmrec.ui.booth import Booth
from garmrec.ui.gate import Gate, PublicUrl, Sharing


def middleware() -> list[Middleware]:
    """What stands in front of Streamlit, the outermost first."""
    return [Middleware(Gate, sharing=access.sharing), Middleware(Booth)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Warm up while the server starts."""
    warm_up.start()
    yield


def serve(
    *,
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    address: str | None = None,
    public_url: str | None = None,
) -> None:
    """Run until stopped."""
    if address and not share:
        raise GarmrecError(
            "--address goes with --share. Without it the app listens on loopback only."
        )
    address = (address or "0.0.0.0") if share else "127.0.0.1"
    port = _free_port(address, port)
    public = None if public_url is None else PublicUrl.parse(public_url)
    # Whoever reaches a proxy reaches the app, so it needs its secrets there too.
    access.sharing = Sharing(public=public) if share or public else None
    link = _announce(address, port, public)

    @asynccontextmanager
    async def opening(app: object) -> AsyncIterator[None]:
        async with lifespan(app):
            if browser:
                threading.Timer(0.3, webbrowser.open, [link]).start()
            yield

    config = dict(_flat(tomllib.loads(workspace.builtin(".streamlit", "config.toml").read_text())))
    config |= {"server.address": address, "server.port": port, "logger.hideWelcomeMessage": True}
    if public:
        config["server.corsAllowedOrigins"] = [public.origin]
    with suppress(KeyboardInterrupt):
        st.App(navigation.main, middleware=middleware(), lifespan=opening).run(config=config)


def _announce(address: str, port: int, public: PublicUrl | None) -> str:
    """Print where the app is, and return the host's own link."""
    own = f"http://{'localhost' if address in ('0.0.0.0', '127.0.0.1') else address}:{port}"
    if access.sharing is None:
        print(f"garmrec is at {own}", flush=True)
        return own
    hosts = _own_addresses() if address == "0.0.0.0" else [address]
    access.guest_addresses = [str(public)] if public else [f"http://{h}:{port}" for h in hosts]
    link = f"{public or own}/?secret={access.sharing.owner}"
    print(f"For you alone: {link}")
    for guest_address in access.guest_addresses:
        print(f"For guests:    {guest_address}/?secret={access.sharing.guest}", flush=True)
    return link


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(8501, 8601):
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise GarmrecError(
        f"Port {wanted or 8501} of {address} is taken or not allowed. Choose another with --port."
    )


def _own_addresses() -> list[str]:
    found = [
        a.address
        for each in psutil.net_if_addrs().values()
        for a in each
        if a.family == socket.AF_INET
    ]
    return [address for address in found if not address.startswith("127.")] or ["127.0.0.1"]
