"""The address under which a proxy shows the app."""

import re
from typing import NamedTuple

from garmrec.errors import GarmrecError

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
