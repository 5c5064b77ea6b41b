"""The part of `check_game` that plays with moves as text, and checks what each seat is told."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from kaartspel.common.errors import CRASHES, BrokenGame, IllegalMove, described
from kaartspel.envs.engine.faults import broken
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import checked_history
from kaartspel.envs.spec import GameSpec, Settings

MOST_MOVES = 150  # Of each match.
TWINS, TWIN_MOVES = 8, 30  # Each match is compared with this many other deals, for so many moves.


def check_seats(spec: GameSpec, settings: Settings, generator: np.random.Generator) -> int:
    """Play a match, and give its moves. Raises `BrokenGame` for bad text, views or worlds."""
    game = Game(spec.name, int(generator.integers(10**6)), **dict(settings))
    start, first_round = game.copy(), game.copy()
    try:
        while not game.is_over and len(game.moves) < MOST_MOVES:
            first_round = (
                game.copy() if game.round == 1 and len(game.moves) <= TWIN_MOVES else first_round
            )
            _check_text(game)
            if generator.integers(len(game.moves) + 1) < 8:  # Ever less often, as it is slow.
                _check_view(game, int(generator.integers(game.players)), generator)
            game.play(str(generator.choice(game.legal_moves())))
        _check_view(game, 0, generator)
        for number in range(TWINS):
            twin = _twin(start, first_round, generator)
            _check_twins(start.copy(), twin, first_round.moves, number % game.players)
    except BrokenGame:
        raise
    except CRASHES as error:
        rule = f"its Python functions must not fail, but one raised {described(error)}"
        raise broken(spec, rule + shown_by(game), "") from error
    return len(game.moves)


def shown_by(game: Game) -> str:
    """A line that says how to get to the position of `game`."""
    changed = game.settings.model_dump(exclude_defaults=True)
    settings = "".join(f", {key}={value!r}" for key, value in changed.items())
    last = "" if len(game.moves) <= MOST_MOVES else f"{len(game.moves):,} moves that end with "
    moves = f" after {last}{game.moves[-MOST_MOVES:]}" if game.moves else ""
    return f"\nSee new_game({game.name!r}, seed={game.seed}{settings}){moves}"


def _check_text(game: Game) -> None:
    for action, move in zip(np.flatnonzero(game.action_mask()), game.legal_moves(), strict=True):
        try:
            read: object = game.action(move)
        except IllegalMove as error:
            read = f"refused ({error})"
        if read != action:
            rule = f"a move must survive as text, but action {action} is {move!r}, which is {read}"
            raise broken(game.spec, rule + shown_by(game), "action", "move")


def _check_view(game: Game, seat: int, generator: np.random.Generator) -> None:
    spec, view = game.spec, game.view(seat)
    try:
        json.dumps(view, allow_nan=False)
    except (TypeError, ValueError) as error:
        rule = f"a view must be plain data that JSON can hold: {error}"
        raise broken(spec, rule + shown_by(game), "view") from None
    str(game), game.hands(), spec.on_offer(view), spec.just_seen(view)  # These must not fail.
    checked_history(spec, game.history(seat, 1)[None], 1, 1)
    if spec.shuffle_hidden is not None and not game.is_over:
        world = game.redeal(seat, int(generator.integers(10**6)))
        told = [_told(it, seat) | it.view(seat) for it in (game, world)]
        if changed := _changed(*told):
            rule = f"worlds must keep a seat's view, but for seat {seat} one changes {changed}"
            raise broken(spec, rule + shown_by(game), "view", "shuffle_hidden", "involved")


def _twin(start: Game, later: Game, generator: np.random.Generator) -> Game:
    """A match with another seed, whose first deck differs in a card that was dealt by `later`."""
    s = start._state
    deck = start.spec.pack.listed(s["deck"][: s["deck_end"]])
    if deck:
        dealt = min(later._state["deck_top"], len(deck)) or len(deck)
        one, other = generator.integers([dealt, len(deck)])
        deck[one], deck[other] = deck[other], deck[one]
    return Game(start.name, int(generator.integers(10**6)), [deck], **dict(start.settings))


def _check_twins(game: Game, twin: Game, moves: list[str], seat: int) -> None:
    """For as long as the table looks the same to `seat`, it must be told the same."""
    spec = game.spec
    for _ in zip(_playing(game, moves), _playing(twin, moves), strict=False):
        views = [it.view(seat) for it in (game, twin)]
        if len({repr((it["to_move"], spec.table(it))) for it in views}) > 1:
            return
        if changed := _changed(_told(game, seat), _told(twin, seat)):
            lacking = "view" if views[0] == views[1] else "table"
            rule = (
                f"an observation must show nothing that the seat's {lacking} and the moves do not, "
                f"but seat {seat} can tell two deals apart only by {changed}"
            )
            other = f"\nand compare with seed={twin.seed}, decks={[' '.join(twin.decks[0])]}"
            raise broken(spec, rule + shown_by(game) + other, "observe", lacking)


def _playing(game: Game, moves: list[str]) -> Iterator[None]:
    """Pause before and after each of `moves`, until one is illegal or ends the round."""
    yield
    for move in moves:
        if move not in game.legal_moves() or game.play(move):
            return
        yield


def _told(game: Game, seat: int) -> dict[str, Any]:
    """All that an agent in `seat` gets as arrays."""
    named = game.spec.layout.named(game.observation(seat))
    told = {f"the observation's {part}": named[part].tobytes() for part in named.dtype.names or ()}
    told["the legal moves"] = game.action_mask(seat).tobytes()
    return told | {"the history": game.history(seat, 4).tobytes()}


def _changed(one: dict[str, Any], other: dict[str, Any]) -> str:
    return " and ".join(key for key in one | other if one.get(key) != other.get(key))
