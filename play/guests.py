"""Who may come to a shared table: the invitation, and each guest's name and secret."""

import contextlib
import hashlib
import json
import secrets
import unicodedata
from collections.abc import Iterator

import filelock
from pydantic import BaseModel, Field

from kaartspel.common.errors import validated
from kaartspel.common.files import patiently, write_atomically
from kaartspel.envs.engine.versions import check_versions
from kaartspel.play import limits
from kaartspel.play.errors import Refused, Unreadable
from kaartspel.play.saved import HOST
from kaartspel.play.store import Stamp, data_folder, stamp

FORMAT = 1


def _new_secret() -> str:
    """Of letters and digits, so that a chat app takes a link with it whole."""
    return secrets.token_hex(12)


class GuestList(BaseModel):
    format: int = FORMAT
    invitation: str = Field(default_factory=_new_secret)
    host_secret: str = Field(default_factory=_new_secret)
    last_number: int = HOST  # A number is never given out twice.
    names: dict[int, str] = {}
    digests: dict[str, int] = {}  # Of the guests' secrets. A removed guest has none.


class Guests:
    """The list is in a file, which several processes may have open."""

    def __init__(self) -> None:
        self.path = data_folder() / "guests.json"
        self._seen: tuple[Stamp | None, GuestList] = None, GuestList()

    @property
    def list(self) -> GuestList:
        """A damaged file holds up no match: only changing the list is refused then."""
        with contextlib.suppress(Unreadable):
            self._refresh()
        return self._seen[1]

    def keep(self) -> None:
        """Write the list down, so that links that are handed out outlive this process."""
        with self._changing():
            pass

    def is_invitation(self, text: str) -> bool:
        return _digest(text) == _digest(self.list.invitation)

    def identify(self, secret: str) -> int | None:
        digest, known = _digest(secret), self.list
        return HOST if digest == _digest(known.host_secret) else known.digests.get(digest)

    def is_welcome(self, guest: int) -> bool:
        return guest == HOST or guest in self.list.digests.values()

    def add(self, name: str, above: int = HOST) -> str:
        """Take in a new guest with a number higher than `above`, and give their secret."""
        secret = _new_secret()
        with self._changing() as known:
            if len(known.digests) >= limits.GUESTS:
                raise Refused("full", status=429)
            known.last_number = max(known.last_number, above) + 1
            known.names[known.last_number] = _checked(name, known.last_number, known)
            known.digests[_digest(secret)] = known.last_number
        return secret

    def rename(self, guest: int, name: str) -> None:
        with self._changing() as known:
            known.names[guest] = _checked(name, guest, known)

    def remove(self, guest: int, keep_name: bool = True) -> None:
        with self._changing() as known:
            known.digests = {digest: it for digest, it in known.digests.items() if it != guest}
            if not keep_name:
                known.names.pop(guest, None)

    def renew_invitation(self) -> None:
        with self._changing() as known:
            known.invitation = _new_secret()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[GuestList]:
        with filelock.FileLock(data_folder("locks") / "guests"):
            self._refresh()
            known = self._seen[1].model_copy(deep=True)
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


def _checked(name: str, guest: int, known: GuestList) -> str:
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    name = "".join(filter(str.isprintable, spaced)).strip()
    if not 0 < len(name) <= limits.NAME:
        raise Refused("name", f"a name has 1 to {limits.NAME} characters")
    others = {HOST, *known.digests.values()} - {guest}
    if name.casefold() in {known.names.get(other, "").casefold() for other in others}:
        raise Refused("name_taken")
    return name
