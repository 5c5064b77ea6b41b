"""Noticing an algorithm that does not read the action mask."""

import warnings

EPISODES_WATCHED = 50  # We judge after each so many episodes whether the mask is being ignored.


class MaskWatch:
    """Says once that most episodes end on an illegal action."""

    def __init__(self) -> None:
        self._episodes, self._forfeits, self._has_warned = 0, 0, False

    def count(self, episodes: int, forfeits: int) -> None:
        self._episodes, self._forfeits = self._episodes + episodes, self._forfeits + forfeits
        if self._episodes < EPISODES_WATCHED:
            return
        if 2 * self._forfeits > self._episodes and not self._has_warned:
            self._has_warned = True
            # The same text from the same line, which Python shows once for all environments.
            warnings.warn(
                "most episodes end on an illegal action, so the action mask is being ignored. "
                "Use an algorithm that reads it, such as MaskablePPO; encoder=WithMask() puts it "
                "in the observation.",
                stacklevel=1,
            )
        self._episodes = self._forfeits = 0
