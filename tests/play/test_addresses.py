"""Where the server listens, and what the command says of it. Every adapter here is simulated."""

import os
import re
import socket
import subprocess
from types import SimpleNamespace

import httpx
import psutil
import pytest
from helpers import COMMAND
from hosting import House
from typer.testing import CliRunner

from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError
from kaartspel.play.server import address
from kaartspel.play.server import app as server

CARD = "3c:22:fb:00:00:01"  # An ordinary hardware address.
# The home network's adapter comes last. Each has an address and a hardware address.
COMPUTERS = {
    "linux": {
        "docker0": ("172.17.0.1", "02:42:00:00:00:01"),
        "vboxnet0": ("192.168.56.1", "0a:00:27:00:00:00"),
        "tun0": ("10.8.0.2", None),
        "wlp3s0": ("172.20.10.4", CARD),
    },
    "windows": {
        "Ethernet 2": ("192.168.56.5", "0A-00-27-00-00-0C"),
        "Local Area Connection": ("10.8.0.2", "00-FF-12-34-56-78"),
        "vEthernet (WSL)": ("192.168.80.3", CARD),
        "Ethernet": ("10.9.0.23", CARD.upper().replace(":", "-")),
    },
    "macos": {
        "bridge100": ("192.168.64.1", CARD),
        "utun4": ("192.168.1.2", None),
        "en0": ("10.0.1.12", CARD),
    },
    "a tunnel of any name": {"office": ("192.168.2.2", None), "eth0": ("10.1.0.7", CARD)},
    "a network of its own": {"eth0": ("192.168.7.1", CARD), "eth1": ("10.1.0.7", CARD)},
    "a cable to elsewhere": {"eth0": ("192.168.0.5", CARD), "Wi-Fi": ("192.168.1.20", CARD)},
}


def simulate(monkeypatch, adapters):
    families = socket.AF_INET, psutil.AF_LINK
    found = {
        name: [SimpleNamespace(family=f, address=a) for f, a in zip(families, it, strict=True) if a]
        for name, it in adapters.items()
    }
    states = {name: SimpleNamespace(isup=name != "off") for name in adapters}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)


@pytest.mark.parametrize("computer", COMPUTERS)
def test_the_home_network_is_preferred_and_the_others_are_named(computer, monkeypatch):
    *others, home = [it for it, _ in COMPUTERS[computer].values()]
    simulate(monkeypatch, COMPUTERS[computer])
    asked, listen = [], address.listen
    monkeypatch.setattr(server, "serve", lambda *_: None)
    monkeypatch.setattr(
        address, "listen", lambda host, *_, **__: asked.append(host) or listen(address.LOOPBACK, 0)
    )
    output = CliRunner().invoke(app, ["play", "--share", "--no-browser"]).output
    assert asked == [home]
    assert sorted(re.findall(r"--host (\S+)", output)) == sorted(others)


def test_a_public_address_or_an_adapter_that_is_off_is_never_picked(monkeypatch):
    simulate(monkeypatch, {"wan": ("203.0.113.7", CARD), "off": ("192.168.0.9", CARD)})
    with pytest.raises(KaartspelError, match="--host"):
        address.home_address()


def test_a_busy_port_is_passed_over_but_not_behind_a_proxy(monkeypatch):
    monkeypatch.setattr(server, "serve", lambda *_: None)
    with socket.create_server((address.LOOPBACK, 0)) as busy:
        port = busy.getsockname()[1]
        command = f"play --share --no-browser --host 127.0.0.1 --port {port}"
        (used,) = set(re.findall(r"127.0.0.1:(\d+)", CliRunner().invoke(app, command).output))
        assert int(used) != port
        refused = CliRunner().invoke(app, f"{command} --url https://cards.example.org")
        assert f"port {port} is busy" in str(refused.exception)


def test_behind_a_proxy_the_public_address_is_the_origin():
    with address.listen(address.LOOPBACK, 0) as listener:
        site = address.site(address.LOOPBACK, listener, True, "HTTPS://Cards.Example.org:443/")
        with pytest.raises(KaartspelError, match="--url is like"):
            address.site(address.LOOPBACK, listener, True, "cards.example.org")
    house = House(site=site)
    assert house.invitation.startswith("https://cards.example.org/?invitation=")
    assert "Secure" in house.stranger().get(house.invitation).headers["set-cookie"]
    anna = house.guest("Anna")
    for origin, status in ("https://cards.example.org", 200), ("http://cards.example.org", 403):
        assert anna.get("lobby", headers={"Origin": origin}).status_code == status


@pytest.mark.slow
def test_the_command_prints_links_that_work_and_a_second_server_points_to_it(monkeypatch):
    monkeypatch.setattr(server, "serve", lambda *_: None)
    arguments = "play", "--share", "--host", "127.0.0.1", "--port", "0", "--no-browser"
    environment = os.environ | {"COLUMNS": "30", "PYTHONIOENCODING": "utf-8"}
    options = {"stdout": subprocess.PIPE, "encoding": "utf-8", "env": environment}
    with (
        subprocess.Popen([*COMMAND, *arguments], **options) as first,
        httpx.Client(trust_env=False, timeout=120) as browser,
    ):
        try:
            links = (line.split()[-1] for line in first.stdout if "http://" in line)
            invitation, url = (link := next(links)), link.partition("?")[0]
            assert "█" in first.stdout.readline()
            assert browser.get(url).status_code == 403
            assert "app.js" in browser.get(invitation).text
            browser.get(next(links))
            browser.post(f"{url}api/invitation", json={}).raise_for_status()
            assert next(links) == browser.get(f"{url}api/session").json()["invitation"]
            assert f"already open at {url} " in str(CliRunner().invoke(app, arguments).exception)
        finally:
            first.kill()
    assert CliRunner().invoke(app, arguments).exit_code == 0
