"""What an agent is, and the one that plays at random."""

from typing import Protocol, runtime_checkable

import numpy as np

from kaartspel.envs.bits import lowest
from kaartspel.envs.errors import IllegalMove, KaartspelError
from kaartspel.envs.game import Game
from kaartspel.envs.jit import entry, kernel
from kaartspel.envs.seeds import checked_seed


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


class RandomAgent(Agent):
    """Plays each legal move with equal chance."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions, starts = legal_actions(masks)
        picks = self.generator.random(len(masks)) * (starts[1:] - starts[:-1])
        return actions[starts[:-1] + picks.astype(np.int64)]


def legal_actions(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All legal actions in one array; those of row `i` run from `starts[i]` to `starts[i + 1]`."""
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
        found += flat[i]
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
            word &= word - 1
    return found, len(words)
