"""Who may ask: programs on this machine, or whoever holds the token."""

import hmac
import ipaddress
import re
from functools import lru_cache

from aiohttp import web

from posterity.errors import ConfigError
from posterity.web.refusal import Refusal

SHORTEST_TOKEN = 16


class Guard:
    """The rules for a server that listens on `host`. With a token, it is demanded wherever the server listens."""

    def __init__(self, host: str, token: str | None) -> None:
        if token is None and not _is_loopback(host):
            raise ConfigError(
                f'Other machines can reach "{host}", so set POSTERITY_TOKEN to a secret that their requests must carry.'
            )
        if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise ConfigError(
                f"POSTERITY_TOKEN must be at least {SHORTEST_TOKEN} ASCII letters, digits or signs, without spaces."
            )
        self._token = token and token.encode()

    def admit(self, request: web.BaseRequest) -> None:
        """Let through a request for data, or raise a Refusal."""
        if self._token:
            scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
            matches = hmac.compare_digest(offered.strip().encode(errors="replace"), self._token)
            if not matches or scheme.lower() != "bearer":
                raise Refusal(401, "Send the server's token as Authorization: Bearer TOKEN.", "Authorization")
            return
        # A web page can point its own name at 127.0.0.1 (DNS rebinding), but it cannot forge these headers.
        host = request.headers.get("Host", "localhost")
        if not _names_this_machine(host):
            raise Refusal(403, "Without POSTERITY_TOKEN, the server answers only to localhost.", "Host")
        if request.headers.get("Origin", f"//{host}").partition("//")[2] != host:
            raise Refusal(403, "Pages of other sites may not call this server.", "Origin")


@lru_cache(maxsize=64)
def _names_this_machine(host_header: str) -> bool:
    return _is_loopback(re.sub(r":\d+$", "", host_header).strip("[]"))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
