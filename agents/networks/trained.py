"""The agent that plays with a trained network."""

import copy
from typing import Any, Protocol

import numpy as np

from kaartspel.agents.decisions import DecisionInputs, moves_of
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.picking import pick_best, pick_sampled
from kaartspel.common.errors import IllegalMove, KaartspelError
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import history_for
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seats.agent import ListAgent, checked_inputs
from kaartspel.envs.seeds import checked_seed


class Network(Protocol):
    """A torch `Actor`, or a `CompiledNetwork`."""

    game: str

    @property
    def inputs(self) -> Inputs: ...

    def logits(self, choices: DecisionInputs) -> np.ndarray: ...

    def win_chances(self, positions: np.ndarray) -> np.ndarray: ...


class TrainedAgent(ListAgent):
    """The agent of a run, a checkpoint or a champion. Get one from `load_agent`.

    It takes its best move, or with `sample` draws one as it did in training.
    """

    game: str

    def __init__(self, network: Network, seed: int | None = None, sample: bool = False) -> None:
        self.game, self.network, self.sample = network.game, network, sample
        self.generator = np.random.default_rng(checked_seed(seed))

    @property
    def history(self) -> int:
        """How many of the round's last moves its network reads."""
        return self.network.inputs.blueprint.history

    def pick(
        self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, history: Any = None
    ) -> np.ndarray:
        logits = self._logits(observations, actions, starts, history)
        if not self.sample:
            return actions[pick_best(logits, starts)]
        return actions[pick_sampled(logits, starts, self.generator.random(len(observations)))[0]]

    def probabilities(
        self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, history: Any = None
    ) -> np.ndarray:
        """Of each listed move, as `pick` with `sample` draws them."""
        logits = self._logits(observations, actions, starts, history)
        return np.exp(pick_sampled(logits, starts, np.zeros(len(observations)))[1])

    def predict(
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool | None = None,
        action_masks: np.ndarray | None = None,
        history: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Ask as Stable-Baselines3 does, about one `observation` or a batch.

        `action_masks` is needed, and so is `history` if the network reads one. `deterministic`
        overrules `sample`, and `episode_start` is ignored. It gives the actions and `state`.
        """
        if action_masks is None:
            raise KaartspelError("predict needs action_masks, such as info['action_mask']")
        twin = copy.copy(self)
        twin.sample = self.sample if deterministic is None else not deterministic
        actions = twin.act(np.atleast_2d(observation), np.atleast_2d(action_masks), history)
        return actions.reshape(np.shape(observation)[:-1]), state

    def preferences(self, game: Game) -> dict[str, float]:
        """The legal moves in `game`, best first, each with the probability that it gives them."""
        choices = self._choices(game)
        logits = self.network.logits(choices).astype(np.float64)
        probs = np.exp(logits - np.logaddexp.reduce(logits))
        order = np.argsort(-logits, kind="stable")
        return {game.move(choices.actions[i]): float(probs[i]) for i in order}

    def win_chance(self, game: Game) -> float:
        """The mover's chance of winning `game`, judged from that seat's observation alone.

        It is learned on positions with more than one legal move, among players like itself.
        """
        return float(self.network.win_chances(self._choices(game).positions)[0])

    def _logits(
        self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, history: Any
    ) -> np.ndarray:
        """A search often repeats positions, and learned inputs are slow enough to check that."""
        network = self.network
        if not network.inputs.learned or len(observations) == 1 or self.history:
            return network.logits(network.inputs.of(observations, actions, starts, history))
        rows = np.ascontiguousarray(observations).view(f"V{observations.shape[1]}")[:, 0]
        _, firsts, likes = np.unique(rows, return_index=True, return_inverse=True)
        moves, own_starts = moves_of(firsts, starts)
        logits = network.logits(network.inputs.of(observations[firsts], actions[moves], own_starts))
        return logits[moves_of(likes, own_starts)[0]]

    def _choices(self, game: Game) -> DecisionInputs:
        if (seat := game.to_move) is None:
            raise IllegalMove("the game is over", "game_over")
        observation, mask = game.observation(seat), game.action_mask()
        legal = checked_inputs(game_spec(self.game), observation[None], mask[None])
        memory = history_for(self, lambda length: game.history(seat, length)[None])
        return self.network.inputs.of(*legal, **memory)
