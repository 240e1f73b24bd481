"""Who may be served, for the app and the service alike."""

import hmac
import ipaddress
import re

from starlette.requests import HTTPConnection

PROXY_HEADER = re.compile(r"forwarded|^via$|(real|client|connecting)-ip$")


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_from_this_machine(connection: HTTPConnection) -> bool:
    """A proxy connects from here too, and uvicorn believes the client address that it reports."""
    host = re.sub(r":\d+$", "", connection.headers.get("host", "")).strip("[]").lower()
    proxied = any(map(PROXY_HEADER.search, connection.headers))
    client = connection.client and connection.client.host
    return is_loopback(client) and is_loopback(host) and not proxied


def is_secret(given: str, secret: str) -> bool:
    """In a time that does not tell how near a guess was."""
    return hmac.compare_digest(given.encode(), secret.encode())
