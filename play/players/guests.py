"""Who may come to a shared table: the invitation, and each guest's name and secrets.

A guest is a number. A browser is known by a secret in its cookie, which it got with the invitation
or from the guest's own link.
"""

import contextlib
import hashlib
import json
import secrets
from collections.abc import Callable, Iterator

import filelock
from pydantic import BaseModel, Field

from kaartspel.common.errors import validated
from kaartspel.common.files import patiently, write_atomically
from kaartspel.envs.engine.versions import check_versions
from kaartspel.play import limits
from kaartspel.play.errors import NotFound, Refused, Unreadable
from kaartspel.play.players.nicknames import checked_name
from kaartspel.play.storage.saved import HOST
from kaartspel.play.storage.store import Stamp, data_folder, stamp

FORMAT = 2


def _new_secret() -> str:
    """Only letters and digits, so that a chat app takes the whole link that holds it."""
    return secrets.token_hex(12)


class GuestList(BaseModel):
    format: int = FORMAT
    invitation: str = Field(default_factory=_new_secret)
    host_secret: str = Field(default_factory=_new_secret)
    last_number: int = HOST  # A number is never given out twice.
    names: dict[int, str] = {}
    digests: dict[str, int] = {}  # Of the secrets that let a guest in. A removed guest has none.
    barred: dict[str, int] = {}  # Of those that did until the guest was removed.
    links: dict[int, str] = {}  # The secret in each guest's own link, once it has been asked for.

    def give_name(self, guest: int, typed: str) -> None:
        taken = [name for other, name in self.names.items() if other != guest]
        self.names[guest] = checked_name(typed, taken)


class Guests:
    """The list is in a file, which several processes may have open."""

    def __init__(self) -> None:
        self.path = data_folder() / "guests.json"
        self.on_new_invitation: Callable[[], None] = lambda: None
        self._seen: tuple[Stamp | None, GuestList] = None, GuestList()

    @property
    def list(self) -> GuestList:
        """A damaged file holds up no match: only changing the list is refused then."""
        with contextlib.suppress(Unreadable):
            self._refresh()
        return self._seen[1]

    @property
    def tag(self) -> str:
        """Tells this list from that of another data folder, and gives no secret away."""
        return _digest(f"tag {self.list.host_secret}")[:8]

    def problems(self) -> Iterator[str]:
        try:
            self._refresh()
        except Unreadable as error:
            yield str(error)

    def keep(self) -> None:
        """Write the list down, so that links that are handed out outlive this process."""
        with self._changing():
            pass

    def newcomer_secret(self) -> str:
        """It starts with the invitation, and so is good for as long as that is, or until `add`."""
        return f"{self.list.invitation}-{_new_secret()}"

    def is_invited(self, secret: str) -> bool:
        return _digest(secret.partition("-")[0]) == _digest(self.list.invitation)

    def identify(self, secret: str) -> int | None:
        digest, known = _digest(secret), self.list
        return HOST if digest == _digest(known.host_secret) else known.digests.get(digest)

    def is_barred(self, secret: str) -> bool:
        return _digest(secret) in self.list.barred

    def is_welcome(self, guest: int) -> bool:
        return guest == HOST or guest in self.list.digests.values()

    def add(self, name: str, secret: str, above: int = HOST) -> None:
        """Make the holder of `secret` a guest, numbered higher than `above`. Twice does no harm."""
        with self._changing() as known:
            if _digest(secret) not in known.digests:
                _check_room(known)
                known.last_number = max(known.last_number, above) + 1
                known.digests[_digest(secret)] = known.last_number
            known.give_name(known.digests[_digest(secret)], name)

    def rename(self, guest: int, name: str) -> None:
        with self._changing() as known:
            known.give_name(guest, name)

    def make_link(self, guest: int) -> None:
        """Give a guest a link of their own, if they have none. It lets a removed guest back in."""
        if guest == HOST or guest in self.list.links:
            return
        with self._changing() as known:
            if guest not in known.names:
                raise NotFound
            if guest not in known.digests.values():
                _check_room(known)
            known.digests[_digest(known.links.setdefault(guest, _new_secret()))] = guest

    def remove(self, guest: int) -> None:
        """Bar their browsers, and renew the invitation, with which another browser would get in."""
        if not self.is_welcome(guest):
            return
        with self._changing() as known:
            known.barred |= {digest: it for digest, it in known.digests.items() if it == guest}
            known.digests = {digest: it for digest, it in known.digests.items() if it != guest}
            known.links.pop(guest, None)
            known.invitation = _new_secret()
        self.on_new_invitation()

    def forget(self, guest: int) -> None:
        self.remove(guest)
        with self._changing() as known:
            known.barred = {digest: it for digest, it in known.barred.items() if it != guest}
            known.names.pop(guest, None)

    def renew_invitation(self) -> None:
        with self._changing() as known:
            known.invitation = _new_secret()
        self.on_new_invitation()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[GuestList]:
        with filelock.FileLock(data_folder("locks") / "guests"):
            self._refresh()
            known = self._seen[1].model_copy(update={"format": FORMAT}, deep=True)
            yield known
            write_atomically(self.path, known.model_dump_json(indent=1))
            self.path.chmod(0o600)
            self._seen = stamp(self.path), known

    def _refresh(self) -> None:
        """A file that is empty has nothing to lose, and is taken for a missing one."""
        try:
            now = stamp(self.path)
            if now != self._seen[0] and (text := patiently(self.path.read_bytes).strip()):
                fields = json.loads(text)
                check_versions(fields, FORMAT)
                self._seen = now, validated(GuestList, fields, "field")
        except FileNotFoundError:
            pass
        except (OSError, ValueError, RecursionError) as error:
            raise Unreadable(self.path, error) from None


def _digest(secret: str) -> str:
    """Secrets are compared as digests, so that the time it takes says nothing of them."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _check_room(known: GuestList) -> None:
    if len(set(known.digests.values())) >= limits.GUESTS:
        raise Refused("full", status=429)
