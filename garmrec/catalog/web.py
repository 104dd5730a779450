"""HTTP requests that a stranger's feed cannot turn against the user's own network.

One rule holds for every request: nothing that came from a public address may lead to a private
one. A name is resolved once, and the connection goes to the very address that was checked.
"""

import socket
import ssl
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

import httpx
import tenacity

from garmrec.errors import GarmrecError

TIMEOUT = httpx.Timeout(30, connect=10)
ATTEMPTS = 3
#: The seconds before the second attempt. Each further wait is twice as long.
FIRST_WAIT = 0.5
_MAX_REDIRECTS = 10
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
#: IPv6 addresses whose last four bytes are an IPv4 address that a gateway connects to.
_TRANSLATED = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"), ip_network("::/96"))


class WebError(GarmrecError):
    """A request that failed."""


class PassingError(WebError):
    """A request that failed, and may succeed if it is made again."""


class Reply(NamedTuple):
    """A response whose body is yet to be read."""

    response: httpx.Response
    #: The address that answered, after redirects.
    url: str
    #: Whether what it says may name private addresses.
    trusted: bool


def resolve(host: str) -> list[str]:
    """The IP addresses of a host."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(address: str) -> bool:
    """Whether an IP address is one of the internet at large."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _TRANSLATED):
            ip = ip_address(ip.packed[-4:])
        elif ip.is_site_local:
            return False
        else:
            ip = ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def attempts() -> tenacity.Retrying:
    """Calls a function again, after a wait, while it raises `PassingError`."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PassingError),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT),
        reraise=True,
    )


class Client:
    """Keeps connections open between requests. Threads can share it."""

    def __init__(self) -> None:
        self._certificates: ssl.SSLContext = httpx.create_ssl_context()
        self._by_host: dict[tuple[str, str | None], httpx.Client] = {}
        self._turn = threading.Lock()

    def close(self) -> None:
        for client in self._by_host.values():
            client.close()

    @contextmanager
    def get(
        self, url: str, *, trusted: bool, headers: dict[str, str] | None = None
    ) -> Iterator[Reply]:
        """Request an address, and follow its redirects.

        Args:
            url: An http or https address.
            trusted: Whether it may be private, as when the user or a local file named it.
            headers: Further headers of the request.
        """
        try:
            target = httpx.URL(url)
            for _ in range(_MAX_REDIRECTS + 1):
                response, trusted = self._send(target, trusted, headers or {})
                with closing(response):
                    if not response.has_redirect_location:
                        _check_status(response.status_code)
                        yield Reply(response, str(target), trusted)
                        return
                target = target.join(response.headers["location"])
        except (httpx.InvalidURL, UnicodeError) as error:
            raise WebError("The address is not valid.") from error
        except httpx.TimeoutException as error:
            raise PassingError("The server did not answer in time.") from error
        except httpx.ConnectError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise WebError("The server's certificate is not valid.") from error
            raise PassingError("The server cannot be reached.") from error
        except httpx.HTTPError as error:
            raise PassingError("The connection broke off.") from error
        raise WebError(f"The address redirects more than {_MAX_REDIRECTS} times.")

    def _send(
        self, url: httpx.URL, trusted: bool, headers: dict[str, str]
    ) -> tuple[httpx.Response, bool]:
        """One request, and whether its answer is still trusted."""
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise WebError("The address is not a valid http or https one.")
        host, proxy = url.raw_host.decode(), _proxy(url)
        try:
            addresses = resolve(host)
        except OSError as error:
            if not proxy:  # behind a proxy, only the proxy may know outside names
                raise WebError("The server's name is not known.") from error
            addresses = []
        public = [is_public(address) for address in addresses]
        if not trusted and not all(public):
            raise WebError("A source from a public address may not lead to a private one.")
        trusted = trusted and bool(addresses) and not any(public)
        client = self._client(host, proxy)
        if proxy:
            request = client.build_request("GET", url, headers=headers)
            return client.send(request, stream=True), trusted

        def send_to(address: str) -> httpx.Response:
            request = client.build_request(
                "GET",
                url.copy_with(host=address),
                headers=headers | {"Host": url.netloc.decode()},
                extensions={"sni_hostname": host},
            )
            return client.send(request, stream=True)

        for address in addresses[:-1]:
            try:
                return send_to(address), trusted
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return send_to(addresses[-1]), trusted

    def _client(self, host: str, proxy: str | None) -> httpx.Client:
        """Hosts that share an IP address must not share connections, certificates or cookies."""
        with self._turn:
            if (host, proxy) not in self._by_host:
                self._by_host[host, proxy] = httpx.Client(
                    verify=self._certificates,
                    proxy=proxy,
                    trust_env=False,
                    timeout=TIMEOUT,
                    headers={"User-Agent": "garmrec", "Accept-Encoding": "identity"},
                )
            return self._by_host[host, proxy]


def _proxy(url: httpx.URL) -> str | None:
    """The proxy that the system names for this address."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _check_status(status: int) -> None:
    if status >= 300:
        failure = PassingError if status in _PASSING_STATUSES else WebError
        raise failure(f"The server answered {status}.")
