"""Telling that a stored file is from a later release."""

from collections.abc import Mapping

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.registry import game_spec


def check_versions(fields: object, newest: int) -> None:
    """Refuse a `format` above `newest`, or an `environment` above that of the `game` in `fields`.

    Call it before validating, to which a later release's new fields would look like mistakes.
    """
    if not isinstance(fields, Mapping):
        return
    stored, environment = fields.get("format"), fields.get("environment")
    if isinstance(stored, int) and stored > newest:
        raise KaartspelError(f"format {quoted(stored)} is from a newer kaartspel; please upgrade")
    if isinstance(environment, int) and environment > game_spec(fields.get("game", "")).version:
        raise KaartspelError("it is from a newer version of the game; please upgrade")
