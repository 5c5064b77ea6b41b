"""The games for OpenSpiel, as single rounds. Importing this registers them as `kaartspel_NAME`."""

import hashlib
from collections import Counter
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.batch import Batch
from kaartspel.envs.encoders import Encoder, Encoding, checked_encoder
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.openspiel.dealing import DealtRound
from kaartspel.envs.openspiel.observers import (
    EncodingObserver,
    TextObserver,
    as_floats,
    private_text,
    public_text,
)
from kaartspel.envs.openspiel.recall import recalled, resampled

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "OpenSpiel is an extra: pip install '.[openspiel]', in a clone"
    ) from error

# A bound on the moves, and on the cards dealt, of any round. Duizenden's longest has under 3,000.
MAX_LENGTH = 4000
# OpenSpiel serialises a game as its parameters, which cannot hold an object. So the parameter of
# this name holds a key to the encoders that this process has been given.
ENCODER = "encoder"
_ENCODERS: dict[str, Encoder] = {}


class CardGame(pyspiel.Game):
    """A match's first round as an OpenSpiel game. It pays the margin, which sums to zero."""

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        rules = dict(params)
        key = rules.pop(ENCODER, "")
        encoder, batch = _encoder(key), Batch(name, [0], **rules)
        spec, settings = batch.spec, batch.settings
        self.start, self.encoding = DealtRound.start(spec, settings), Encoding.of(encoder, batch)
        self.space = self.encoding.space()
        worst = spec.worst_margin * settings.stakes() / spec.round_scale
        info = pyspiel.GameInfo(
            num_distinct_actions=spec.actions,
            max_chance_outcomes=len(spec.pack.names),
            num_players=settings.players,
            min_utility=-worst,
            max_utility=worst,
            utility_sum=0.0,
            max_game_length=MAX_LENGTH,
        )
        self._params = settings.model_dump() | ({ENCODER: key} if key else {})
        super().__init__(_game_type(spec.name), info, self._params)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """For pickle and `copy`. OpenSpiel's own way only works for games written in C++."""
        return _copied_game, (self._params, self.encoding)

    def new_initial_state(self) -> "CardState":
        return CardState(self)

    def max_chance_nodes_in_history(self) -> int:
        return MAX_LENGTH

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        """None for a type of observation that we lack, as in OpenSpiel's own games."""
        # OpenSpiel passes the parameters alone if it has no type to ask for.
        kind = iig_obs_type if isinstance(iig_obs_type, pyspiel.IIGObservationType) else None
        if params or (kind is None and iig_obs_type):
            raise KaartspelError("the observations of these games take no parameters")
        match (kind.public_info, kind.private_info.name, kind.perfect_recall) if kind else None:
            case None | (True, "SINGLE_PLAYER", False):
                return EncodingObserver(self.encoding, self.space)
            case True, "SINGLE_PLAYER", True:
                return TextObserver(recalled)
            case True, "NONE", False:
                return TextObserver(public_text)
            case False, "SINGLE_PLAYER", False:
                return TextObserver(private_text)
        return None


class CardState(pyspiel.State):
    """A position in a `CardGame`. Each card is a chance node when it leaves the deck.

    OpenSpiel's C++ would answer `is_chance_node`, `legal_actions` and `observation_tensor` by
    calling back here several times, so their usual cases are answered at once.
    """

    def __init__(self, game: CardGame) -> None:
        super().__init__(game)
        self.round, self.has_encoder = game.start, ENCODER in game._params

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """For pickle, with the game as an object, so that its encoder comes along."""
        return _state_after, (self.get_game(), self.history())

    def current_player(self) -> int:
        if self.round.is_waiting:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.round.to_move

    def is_terminal(self) -> bool:
        return not self.round.is_waiting and self.round.to_move == NOBODY

    def is_chance_node(self) -> bool:
        return self.round.is_waiting

    def legal_actions(self, *player: int) -> list[int]:
        return super().legal_actions(*player) if player else self.round.legal_actions()

    def observation_tensor(self, player: int | None = None) -> list[float]:
        round_, seat = self.round, self.current_player() if player is None else player
        if self.has_encoder or not round_.steps or not 0 <= seat < round_.settings.players:
            return super().observation_tensor(seat)
        return as_floats(round_.observe(int(seat))[0][0], seat)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        deck = self.round.rest
        return [(card, copies / len(deck)) for card, copies in Counter(deck).items()]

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
        return _state_after(self.get_game(), resampled(self.round, player_id, generator))

    def _legal_actions(self, player: int) -> list[int]:
        return self.round.legal_actions() if player == self.round.to_move else []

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


def load_game(game: str, encoder: Encoder | None = None, **settings: Any) -> CardGame:
    """As `pyspiel.load_game`, with an `encoder` for the observation tensor.

    Raises `KaartspelError` for an unknown `game`, bad `settings` or an encoder that does not work.
    """
    if encoder is not None:
        digest = hashlib.sha256(cloudpickle.dumps(checked_encoder(encoder))).hexdigest()
        settings[ENCODER] = f"{type(encoder).__name__}_{digest[:16]}"
        _ENCODERS[settings[ENCODER]] = encoder
    return CardGame(game, settings)


def register(game: str) -> None:
    """Tell OpenSpiel of a `game` that was registered after this module was imported."""
    name = game_spec(game).name
    pyspiel.register_game(_game_type(name), _creator(name))


def _encoder(key: str) -> Encoder | None:
    if key and key not in _ENCODERS:
        raise KaartspelError(
            f"this game has the encoder {key}, which its text cannot hold; first call "
            "openspiel.load_game with a new encoder of the same settings, or use pickle"
        )
    return _ENCODERS.get(key)


def _copied_game(params: dict[str, Any], encoding: Encoding) -> CardGame:
    if ENCODER in params:
        _ENCODERS.setdefault(params[ENCODER], encoding.encoder)
    return CardGame(encoding.table.game, params)


def _state_after(game: CardGame, history: list[int]) -> CardState:
    state = game.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def _creator(name: str) -> type:
    """What OpenSpiel calls to make the game.

    OpenSpiel lets go of it after Python has shut down. Freeing a function then would crash, but a
    class refers to itself and so is not freed.
    """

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
        parameter_specification=validated(spec.settings, {}).model_dump() | {ENCODER: ""},
    )


for _name in GAMES:
    register(_name)
