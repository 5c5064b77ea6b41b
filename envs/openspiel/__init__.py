"""The games for OpenSpiel, as single rounds. Importing this registers them as `kaartspel_NAME`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.batch import Batch
from kaartspel.envs.encoders import Encoder, Encoding, row_of
from kaartspel.envs.engine.drawing import as_text
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.openspiel.dealing import Round
from kaartspel.envs.openspiel.recall import recalled, resampled

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "OpenSpiel is an extra: pip install '.[openspiel]', in a clone"
    ) from error

# A bound on the moves, and on the cards dealt, of any round. Duizenden's longest has under 3,000.
MAX_LENGTH = 4000


class CardGame(pyspiel.Game):
    """A match's first round. It pays the round's margin, which sums to zero."""

    def __init__(self, name: str, params: dict[str, Any], encoder: Encoder | None = None) -> None:
        batch = Batch(name, [0], **params)
        spec, settings = batch.spec, batch.settings
        self.start, self.encoding = Round.start(spec, settings), Encoding.of(encoder, batch)
        self.space = self.encoding.space()
        worst = spec.worst_margin / spec.round_scale
        info = pyspiel.GameInfo(
            num_distinct_actions=spec.actions,
            max_chance_outcomes=len(spec.pack.names),
            num_players=settings.players,
            min_utility=-worst,
            max_utility=worst,
            utility_sum=0.0,
            max_game_length=MAX_LENGTH,
        )
        super().__init__(_game_type(spec.name), info, settings.model_dump())

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return MAX_LENGTH

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        # OpenSpiel passes the parameters alone if it has no type to ask for.
        kind = iig_obs_type if isinstance(iig_obs_type, pyspiel.IIGObservationType) else None
        own = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or (kind and (not kind.public_info or kind.private_info != own)):
            raise KaartspelError("the only observations are all that one seat sees, or has seen")
        return Recall() if kind and kind.perfect_recall else Observation(self.encoding, self.space)


class CardState(pyspiel.State):
    """Each card is a chance node at the moment that it leaves the deck."""

    def __init__(self, game: CardGame) -> None:
        super().__init__(game)
        self.round = game.start

    def current_player(self) -> int:
        if self.round.is_waiting:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.round.to_move

    def is_terminal(self) -> bool:
        return not self.round.is_waiting and self.round.to_move == NOBODY

    def chance_outcomes(self) -> list[tuple[int, float]]:
        deck = self.round.deck()
        size = deck.total()
        return [(card, copies / size) for card, copies in sorted(deck.items())]

    def returns(self) -> list[float]:
        players, spec = self.round.settings.players, self.round.spec
        points = self.round.read(self.round.state)["round_points"][:players].astype(float)
        return ((points - (points.sum() - points) / (players - 1)) / spec.round_scale).tolist()

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> "CardState":
        """A state with a whole history of its own, which `player_id` cannot tell from this one."""
        if self.round.is_waiting or self.round.to_move == NOBODY:
            raise KaartspelError(
                "resample where a player is to move, not at a chance node or the end"
            )
        generator = np.random.default_rng(int(sampler() * 2**53))
        twin = self.get_game().new_initial_state()
        for action in resampled(self.round, player_id, generator):
            twin.apply_action(action)
        return twin

    def _legal_actions(self, player: int) -> list[int]:
        return np.flatnonzero(self.round.observe(player)[1]).tolist()

    def _apply_action(self, action: int) -> None:
        self.round = self.round.pick(action) if self.round.is_waiting else self.round.play(action)

    def _action_to_string(self, player: int, action: int) -> str:
        spec = self.round.spec
        if player == pyspiel.PlayerId.CHANCE:
            return f"deal {spec.pack.names[action]}"
        return spec.move(self.round.read(self.round.state), action)

    def __str__(self) -> str:
        """Every move, with the cards that it took from the deck."""
        round_ = self.round
        steps = [(step.move, step.cards) for step in round_.steps]
        steps += [(f"waiting: {round_.action}", round_.cards)] * round_.is_waiting
        return "\n".join(" ".join([move, *round_.spec.pack.listed(cards)]) for move, cards in steps)


class Observation:
    """What a seat sees now: the encoder's numbers, and the table as text."""

    def __init__(self, encoding: Encoding, space: spaces.Space) -> None:
        self._encoding, self._space = encoding, space
        self.tensor = np.zeros(spaces.flatdim(space), np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: CardState, player: int) -> None:
        self.tensor[:] = 0
        if state.round.steps:
            encoded = row_of(self._encoding(*state.round.observe(player)), 0)
            self.tensor[:] = np.asarray(spaces.flatten(self._space, encoded))

    def string_from(self, state: CardState, player: int) -> str:
        round_ = state.round
        if not round_.steps:
            return "dealing"
        view = round_.spec.seen(round_.read(round_.state), round_.settings, player)
        heading, table = as_text(view).split("\n", 1)
        return f"seat {player}; {'the round is over' if state.is_terminal() else heading}\n{table}"


class Recall:
    """All that a seat has seen. It has no fixed size, so it is only a string."""

    tensor = None

    def __init__(self) -> None:
        self.dict: dict[str, np.ndarray] = {}

    def set_from(self, state: CardState, player: int) -> None:
        pass

    def string_from(self, state: CardState, player: int) -> str:
        return recalled(state.round, player)


def load_game(game: str, encoder: Encoder | None = None, **settings: Any) -> CardGame:
    """As `pyspiel.load_game`, whose parameters cannot hold an encoder."""
    return CardGame(game, settings, encoder)


def register(game: str) -> None:
    """For a game that was given to `register_game` after this module was imported."""
    name = game_spec(game).name
    pyspiel.register_game(_game_type(name), _creator(name))


def _creator(name: str) -> type:
    """A class, because OpenSpiel lets go of it after Python has shut down, which frees no class."""

    class Registered(CardGame):
        def __init__(self, params: dict[str, Any]) -> None:
            super().__init__(name, params)

    return Registered


def _game_type(name: str) -> Any:
    spec, kinds = GAMES[name], pyspiel.GameType
    return kinds(
        short_name=f"kaartspel_{name}",
        long_name=f"{name.title()}, one round",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=spec.max_players,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=validated(spec.settings, {}).model_dump(),
    )


for _name in GAMES:
    register(_name)
