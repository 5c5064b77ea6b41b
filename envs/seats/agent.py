"""What an agent is, and the one that plays at random."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from kaartspel.common.errors import IllegalMove, KaartspelError
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import checked_history, history_for, history_length
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.jit import as_int, entry
from kaartspel.envs.seeds import checked_seed
from kaartspel.envs.spec import GameSpec
from kaartspel.envs.vectors import append_flagged, pick_flagged

_NO_ACTION = "a mask has no legal action: the seat is not to move"


@runtime_checkable
class Agent(Protocol):
    """Whatever picks moves. Subclass it and write `act`, or `choose` to search or remember.

    With an attribute `history = K`, its `act` also gets the round's last K public moves, as the
    keyword `history`. `Batch.history` says what that array holds.
    """

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Pick a move in each of many positions.

        Args:
            observations: A row for each position, as the seat to move sees it.
            masks: A row for each position, which is true for the legal actions.

        Returns:
            One action number for each row.
        """
        raise KaartspelError(f"{type(self).__name__} has no act(observations, masks) of its own")

    def choose(self, game: Game) -> str:
        """The move, as text, for the player whose turn it is in `game`.

        It uses only what that seat knows. Raises `IllegalMove` if the game is over.
        """
        if (seat := game.to_move) is None:
            raise IllegalMove("the game is over", "game_over")
        memory = history_for(self, lambda length: game.history(seat, length)[None])
        observation, mask = game.observation(seat), game.action_mask()
        return game.move(self.act(observation[None], mask[None], **memory)[0])


class ListAgent(Agent):
    """An agent that gets lists of legal actions in place of masks. Subclass it and write `pick`.

    That is faster where few of the actions are legal, as in Duizenden.
    """

    game: str | None = None  #: If it is set, `act` refuses what is no position of that game.

    def act(self, observations: np.ndarray, masks: np.ndarray, history: Any = None) -> np.ndarray:
        """Turn the `masks` into lists, and ask `pick` about the `observations`.

        An agent that asks for a `history` must be given one.
        """
        spec = game_spec(self.game) if self.game else _spec_for(observations, masks)
        observations, actions, starts = checked_inputs(spec, observations, masks)
        if length := history_length(self):
            history = checked_history(spec, history, len(observations), length)
        # A last observation comes with a mask that is not empty, though the seat is not to move.
        counts, picks = starts[1:] - starts[:-1], actions[starts[:-1]]
        chooses, named = counts > 1, spec.layout.named(observations)
        if "to_move" in (named.dtype.names or ()):
            chooses &= named["to_move"] == 0
        if np.count_nonzero(chooses):
            actions = actions[chooses.repeat(counts)]
            starts = np.concatenate([starts[:1], counts[chooses].cumsum()])
            memory = history_for(self, lambda _: history[chooses])
            picks[chooses] = self.pick(observations[chooses], actions, starts, **memory)
        return picks

    def pick(self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Pick a move in each of many positions, which all have more than one legal action.

        An agent that asks for a history gets it here too, as the keyword `history`.

        Args:
            observations: A row for each position, as the seat to move sees it.
            actions: The legal actions of all positions, one position after the other.
            starts: Those of position `i` are `actions[starts[i] : starts[i + 1]]`.

        Returns:
            One action number for each position.
        """
        raise KaartspelError(f"{type(self).__name__} has no pick(observations, actions, starts)")


class RandomAgent(Agent):
    """Plays each legal move with equal chance."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        flags = _as_flags(masks)
        actions = _pick_evenly(flags, self.generator.random(len(flags)))
        if np.count_nonzero(actions < 0):
            raise IllegalMove(_NO_ACTION, "game_over")
        return actions


def checked_inputs(
    spec: GameSpec, observations: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the observations as int8, and the masks as `legal_actions` lists them.

    Raises `KaartspelError` for anything that an agent's kernels could not safely read.
    """
    observations, masks = np.asarray(observations), np.asarray(masks)
    shapes = [(*masks.shape[:1], size) for size in (spec.layout.size, spec.actions)]
    if [observations.shape, masks.shape] != shapes or observations.dtype.kind not in "biuf":
        raise KaartspelError(
            f"this agent plays {spec.name}: it needs numbers of shape (n, {spec.layout.size}) "
            f"and masks of shape (n, {spec.actions}), not {observations.shape} and {masks.shape}"
        )
    observations, (actions, starts) = spec.layout.checked(observations), legal_actions(masks)
    row = spec.first_unsound(spec.layout.named(observations), actions, starts)
    if row >= 0:
        raise KaartspelError(f"row {row} is no position of {spec.name}: its parts disagree")
    return observations, actions, starts


def _spec_for(observations: np.ndarray, masks: np.ndarray) -> GameSpec:
    """The first game whose observations and masks have these widths."""
    for spec in GAMES.values():
        if np.shape(observations)[1:] + np.shape(masks)[1:] == (spec.layout.size, spec.actions):
            return spec
    raise KaartspelError("these are not rows of any game's observations and masks")


def legal_actions(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All legal actions in one array; those of row `i` run from `starts[i]` to `starts[i + 1]`."""
    flags = _as_flags(masks)
    actions, starts = _scan(flags, int(np.count_nonzero(flags)))
    if np.count_nonzero(starts[1:] == starts[:-1]):
        raise IllegalMove(_NO_ACTION, "game_over")
    return actions, starts


def _as_flags(masks: np.ndarray) -> np.ndarray:
    masks = np.asarray(masks)
    if masks.ndim != 2 or masks.dtype.kind not in "biuf":
        raise KaartspelError(f"masks are rows of flags, not {masks.dtype} of shape {masks.shape}")
    return np.ascontiguousarray(masks if masks.itemsize == 1 else masks != 0).view(np.int8)


@entry
def _scan(masks: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray]:
    actions, starts = np.empty(total, np.int64), np.empty(len(masks) + 1, np.int64)
    flat, width, starts[0] = masks.reshape(-1), masks.shape[1], 0
    for row in range(len(masks)):
        starts[row + 1] = append_flagged(actions, starts[row], flat, row * width, width)
    return actions, starts


@entry
def _pick_evenly(masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    flat, width = masks.reshape(-1), masks.shape[1]
    picks, legal = np.empty(len(masks), np.int64), np.empty(width + 1, np.int64)
    for row in range(len(masks)):
        if width <= 16 and row * width + 16 <= len(flat):
            picks[row] = pick_flagged(flat, row * width, width, uniforms[row])
            continue
        legal[0] = -1
        size = append_flagged(legal, as_int(0), flat, row * width, width)
        picks[row] = legal[int(uniforms[row] * size)]
    return picks
