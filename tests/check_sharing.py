"""A guest plays a match of each game in WebKit: one directly, and one through a proxy with TLS.

Run it as `xvfb-run python tests/check_sharing.py`. It needs Debian's webkit2gtk-driver, xvfb, caddy
and openssl, and everything stays on loopback.
"""

import contextlib
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

CADDYFILE = """{{
    admin off
    auto_https off
}}
https://localhost:{public} {{
    bind 127.0.0.1
    tls certificate.pem key.pem
    reverse_proxy 127.0.0.1:{private}
}}
"""
CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -days 1 "
    "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
)
SHORT = {"duizenden": ["max_rounds=1", "reshuffles=0"], "eenendertigen": ["lives=2"]}
# What the guest presses: the first of these that is on the screen.
CONTROLS = [
    'dialog [data-key="confirm"]',
    '[data-key="continue"]',
    '[data-key="deal"]',
    *(f'.moves [data-key="{it}"]:not(.unavailable)' for it in ("keep", "verbied", "pass", "draw")),
    '.table:has(.picked) .moves [data-key="discard"]:not(.unavailable)',
    '.table:has(.mine-now):not(:has(.picked)) .hand button:not([data-card="QS"])',
]


class WebKit:
    """As much of the WebDriver protocol as a guest needs."""

    def __init__(self, client):
        self.client = client
        wishes = {"capabilities": {"alwaysMatch": {"acceptInsecureCerts": True}}}
        session = patiently(lambda: client.post("session", json=wishes)).json()["value"]
        self.path = f"session/{session['sessionId']}"

    def ask(self, action, **body):
        return self.client.post(f"{self.path}/{action}", json=body).json()["value"]

    def find(self, selector):
        return next(iter(self.ask("elements", using="css selector", value=selector)), None)

    def press(self, element):
        """Near its left edge, which is all that shows of a card in a fan."""
        script = "arguments[0].scrollIntoView({block: 'nearest'}); return arguments[0].offsetWidth"
        if isinstance(width := self.ask("execute/sync", script=script, args=[element]), int):
            move = {"type": "pointerMove", "origin": element, "x": 12 - width // 2, "y": 0}
            steps = [move, *({"type": it, "button": 0} for it in ("pointerDown", "pointerUp"))]
            self.ask("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def play(self, invitation):
        self.ask("url", url=invitation)
        self.ask("execute/sync", script="localStorage.pace = 'instant'", args=[])
        (field,) = patiently(lambda: self.find('[data-key="name"]')).values()
        self.ask(f"element/{field}/value", text="Anna\ue007")  # The last is the Enter key.
        patiently(self._step, seconds=600)
        self.press(self.find('[data-key="review"]'))
        patiently(lambda: self.find(".review .hand"))

    def _step(self):
        if control := next(filter(None, map(self.find, CONTROLS)), None):
            self.press(control)
        return self.find('[data-key="review"]')


def patiently(attempt, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.ConnectError):
            if result := attempt():
                return result
        time.sleep(0.2)
    raise TimeoutError(f"nothing came of {attempt} in {seconds} seconds")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(*command, folder):
    homes = dict.fromkeys(["KAARTSPEL_DATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    options = {"cwd": folder, "env": os.environ | homes, "encoding": "utf-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def check(game, with_tls, folder):
    private, public, driver = free_port(), free_port(), free_port()
    command = [sys.executable, "-Pm", "kaartspel.cli", "play", game, "--opponent", "greedy"]
    command += ["--share", "--no-browser", "--host", "127.0.0.1", "--port", str(private)]
    command += [f"--rule={it}" for it in SHORT[game]]
    with contextlib.ExitStack() as stack:
        trusted = ssl.create_default_context()
        if with_tls:
            subprocess.run(CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
            trusted.load_verify_locations(folder / "certificate.pem")
            (folder / "Caddyfile").write_text(CADDYFILE.format(public=public, private=private))
            stack.enter_context(running("caddy", "run", folder=folder))
            command += ["--url", f"https://localhost:{public}"]
        server = stack.enter_context(running(*command, folder=folder))
        invitation = server.stdout.readline().split()[-1]
        patiently(lambda: httpx.get(invitation, verify=trusted, trust_env=False, timeout=120))
        stack.enter_context(running("WebKitWebDriver", f"--port={driver}", folder=folder))
        client = httpx.Client(base_url=f"http://127.0.0.1:{driver}", trust_env=False, timeout=120)
        browser = WebKit(stack.enter_context(client))
        stack.callback(client.delete, browser.path)
        browser.play(invitation)
        print(f"{game} was played and reviewed at {invitation.partition('?')[0]}", flush=True)


if __name__ == "__main__":
    for game, with_tls in ("eenendertigen", True), ("duizenden", False):
        with tempfile.TemporaryDirectory() as folder:
            check(game, with_tls, Path(folder))
