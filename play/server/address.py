"""Where the server listens, and by which names it may be called."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

from kaartspel.common.errors import quoted
from kaartspel.envs import KaartspelError

LOOPBACK = "127.0.0.1"
# Home routers hand out the first; containers and VPNs tend to take the others.
_LIKELIEST = [ipaddress.ip_network(it) for it in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


@dataclass(frozen=True)
class Site:
    origins: tuple[str, ...]  # Links have the first.
    is_shared: bool = False


def local_addresses() -> list[str]:
    """This computer's private IPv4 addresses, the likeliest to be the home network's first."""
    is_up = {name for name, it in psutil.net_if_stats().items() if it.isup}
    found = [
        ipaddress.ip_address(it.address)
        for name, addresses in psutil.net_if_addrs().items()
        for it in addresses
        if name in is_up and it.family == socket.AF_INET
    ]
    return [str(it) for network in _LIKELIEST for it in found if it in network]


def home_address() -> str:
    if not (addresses := local_addresses()):
        raise KaartspelError("this computer is on no private network; name an address with --host")
    return addresses[0]


def listen(host: str, port: int) -> socket.socket:
    """On `port`, or on any free one if that is busy."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError:
            listener = socket.create_server((host, 0), family=family)
    except (OSError, TypeError):
        raise KaartspelError(f"{quoted(host)} is not an address of this computer") from None
    # Connections inherit this; without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def site(host: str, listener: socket.socket, is_shared: bool, url: str | None = None) -> Site:
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    names = [*local_addresses(), LOOPBACK] if address.is_unspecified else [host.lower(), bound]
    if address.version == 6 and address.is_unspecified:
        names = ["::1"]
    names += ["localhost"] * (address.is_loopback or address.is_unspecified)
    hosts = [f"[{name}]" if ":" in name else name for name in names]
    origins = [f"http://{it}:{port}".removesuffix(":80") for it in hosts]
    return Site(tuple(dict.fromkeys([_origin(url), *origins] if url else origins)), is_shared)


def _origin(url: str) -> str:
    parts = urlsplit(url.strip().lower())
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
        raise KaartspelError(f"--url is like https://cards.example.org, not {quoted(url)}")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"
