"""What an agent is, and the one that plays at random."""

from typing import Protocol, runtime_checkable

import numpy as np

from kaartspel.envs.bits import lowest
from kaartspel.envs.errors import IllegalMove, KaartspelError
from kaartspel.envs.game import Game
from kaartspel.envs.jit import entry, kernel
from kaartspel.envs.registry import game_spec
from kaartspel.envs.seeds import checked_seed
from kaartspel.envs.spec import GameSpec


@runtime_checkable
class Agent(Protocol):
    """Whatever picks moves. Subclass it and write `act`, or `choose` to search or remember."""

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """One action number for each row of `observations`, among those true in `masks`."""
        raise KaartspelError(f"{type(self).__name__} has no act(observations, masks) of its own")

    def choose(self, game: Game) -> str:
        """The move for the player whose turn it is, from that seat's knowledge alone."""
        if game.to_move is None:
            raise IllegalMove("the game is over", "game_over")
        observation, mask = game.observation(game.to_move), game.action_mask()
        return game.move(self.act(observation[None], mask[None])[0])


class ListAgent(Agent):
    """One of ours that works on lists of legal actions, so that a `Player` need make no masks."""

    game: str

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        spec = game_spec(self.game)
        observations, actions, starts = checked_inputs(spec, observations, masks)
        # A last observation comes with a mask that is not empty, though the seat is not to move.
        counts, picks = np.diff(starts), actions[starts[:-1]]
        chooses = (counts > 1) & (spec.layout.named(observations)["to_move"] == 0)
        if chooses.any():
            actions, starts = actions[chooses.repeat(counts)], np.r_[0, counts[chooses].cumsum()]
            picks[chooses] = self.pick(observations[chooses], actions, starts)
        return picks

    def pick(self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """As `act`, but trusting its input, in which every row's seat has a choice to make."""
        raise NotImplementedError


class RandomAgent(Agent):
    """Plays each legal move with equal chance."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions, starts = legal_actions(masks)
        picks = self.generator.random(len(masks)) * (starts[1:] - starts[:-1])
        return actions[starts[:-1] + picks.astype(np.int64)]


def checked_inputs(
    spec: GameSpec, observations: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """int8 observations and their `legal_actions`, once kernels can trust them."""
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


def legal_actions(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All legal actions in one array; those of row `i` run from `starts[i]` to `starts[i + 1]`."""
    masks = np.asarray(masks)
    if masks.ndim != 2 or masks.dtype.kind not in "biuf":
        raise KaartspelError(f"masks are rows of flags, not {masks.dtype} of shape {masks.shape}")
    flat = np.ascontiguousarray(masks, np.bool_).reshape(-1).view(np.uint8)
    actions, starts = _scan(flat, *masks.shape)
    if (starts[1:] == starts[:-1]).any():
        raise IllegalMove("a mask has no legal action: the seat is not to move", "game_over")
    return actions, starts


@entry
def _scan(flat: np.ndarray, rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks are nearly empty, so read them eight entries at a time."""
    words = flat[: len(flat) // 8 * 8].view(np.int64)
    actions, found, done = np.empty(16 * rows + 64, np.int64), 0, 0
    while True:
        found, done = _scan_words(words, actions, found, done)
        if done == len(words):
            break
        actions = np.concatenate((actions, np.empty_like(actions)))
    for i in range(8 * len(words), len(flat)):
        actions[found] = i
        found += flat[i] > 0
    starts, done = np.zeros(rows + 1, np.int64), 0
    for row in range(rows):
        while done < found and actions[done] < (row + 1) * width:
            actions[done] -= row * width
            done += 1
        starts[row + 1] = done
    return actions[:found], starts


@kernel
def _scan_words(words: np.ndarray, actions: np.ndarray, found: int, done: int) -> tuple[int, int]:
    """Go on until `actions` is nearly full."""
    for i in range(np.uint64(done), np.uint64(len(words))):
        word = words[i]
        if word and found + 16 > len(actions):
            return found, np.int64(i)  # type: ignore[return-value]
        while word:
            actions[found] = 8 * np.int64(i) + (lowest(word) >> 3)
            found += 1
            word &= ~(255 << (lowest(word) & 56))
    return found, len(words)
