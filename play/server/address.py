"""Where the server listens, and by which names it may be called."""

import ipaddress
import re
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

from kaartspel.common.errors import quoted
from kaartspel.envs import KaartspelError

LOOPBACK = "127.0.0.1"
# Home routers hand out the first range; containers and VPNs tend to take the others.
_PRIVATE = [ipaddress.ip_network(it) for it in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
# What Linux, macOS and Windows call the adapters of virtual machines, containers and VPNs.
_VIRTUAL_NAME = re.compile(
    r"^(br-|bridge1|cni|feth|lx[cd]br|ppp|tap|u?tun|veth|virbr|vnic|wg|zt)"
    r"|docker|hamachi|podman|tailscale|vbox|virtualbox|vmnet|vpn|wireguard|zerotier",
    re.IGNORECASE,
)
# On Windows the name may be just "Ethernet 2". These are VirtualBox, VMware, Docker and TAP.
_VIRTUAL_MAC = ("0a:00:27", "00:50:56:c0", "02:42", "00:ff")
_WIRELESS_NAME = re.compile(r"wl|wi-?fi", re.IGNORECASE)


class Candidate(NamedTuple):
    """An address of this computer. The likeliest to be on the home network sorts first."""

    is_virtual: bool
    is_gateway: bool  # At home the router is number 1, and on a network of its own the computer is.
    is_wired: bool
    range: int
    address: str
    adapter: str


@dataclass(frozen=True)
class Site:
    origins: tuple[str, ...]  # The first is used in links.
    is_shared: bool = False


def candidates() -> list[Candidate]:
    """This computer's private IPv4 addresses, the likeliest to reach the phones first."""
    is_up = {name for name, it in psutil.net_if_stats().items() if it.isup}
    adapters = {name: it for name, it in psutil.net_if_addrs().items() if name in is_up}
    return sorted(it for name in adapters for it in _candidates_of(name, adapters[name]))


def _candidates_of(adapter: str, addresses: Sequence[Any]) -> Iterator[Candidate]:
    """One adapter's private addresses. Without a hardware address it is taken for a tunnel."""
    macs = [it.address.lower().replace("-", ":") for it in addresses if it.family == psutil.AF_LINK]
    is_virtual = not macs or macs[0].startswith(_VIRTUAL_MAC) or bool(_VIRTUAL_NAME.search(adapter))
    is_wired = not _WIRELESS_NAME.match(adapter)
    for address in (it.address for it in addresses if it.family == socket.AF_INET):
        for rank, network in enumerate(_PRIVATE):
            if ipaddress.ip_address(address) in network:
                is_gateway = address.endswith(".1")
                yield Candidate(is_virtual, is_gateway, is_wired, rank, address, adapter)


def home_address() -> tuple[str, list[Candidate]]:
    """The best guess, and the other candidates."""
    if not (found := candidates()):
        raise KaartspelError("this computer is on no private network; name an address with --host")
    return found[0].address, found[1:]


def listen(host: str, port: int, may_move: bool = True) -> socket.socket:
    """Listen on `port`. If that is busy, a server that `may_move` takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError):
        if port == 0:
            raise KaartspelError(f"{quoted(host)} is not an address of this computer") from None
        listener = listen(host, 0)
        if not may_move:
            listener.close()
            raise KaartspelError(
                f"port {port} is busy or not allowed, and the proxy at --url would find no other; "
                "free it, or give both the proxy and --port another one"
            ) from None
    # Connections inherit this; without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def site(host: str, listener: socket.socket, is_shared: bool, url: str | None = None) -> Site:
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    names = [host.lower(), bound]
    if address.is_unspecified:
        private = [it.address for it in candidates()]
        names = ["::1"] if address.version == 6 else [*private, LOOPBACK]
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
