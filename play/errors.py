"""Refusals that the page can put in the player's language."""

from kaartspel.envs import KaartspelError


class Refused(KaartspelError):
    """The page shows its text `error_KEY`. Only the host is sent the message, with its paths."""

    def __init__(self, key: str, message: str = "", status: int = 400) -> None:
        super().__init__(message or key.replace("_", " "))
        self.key, self.status = key, status


class NotFound(Refused):
    """Someone else's match is refused in the same way, so nobody can tell that it exists."""

    def __init__(self) -> None:
        super().__init__("not_found", "there is no such match", 404)


class NoSeat(Refused):
    """One answer serves for a table that is full, has closed, or never existed."""

    def __init__(self) -> None:
        super().__init__("no_seat", "that table is closed, or has no seat for you", 404)


class OutOfDate(Refused):
    def __init__(self) -> None:
        super().__init__("moved_on", "the match has moved on since this position", 409)


class Unreadable(Refused):
    def __init__(self, path: object, cause: object) -> None:
        super().__init__("unreadable", f"{path} cannot be opened, and is left as it is: {cause}")
