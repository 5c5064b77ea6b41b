"""A recorded match as text that a card player can read."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from kaartspel.arena.records import Record
from kaartspel.arena.reports import printable, rules_text
from kaartspel.envs import Game


def transcript(record: Record) -> Iterator[str]:
    """Lines, with all hands open."""
    game = record.start()
    names = [f"{printable(name)} ({seat})" for seat, name in enumerate(record.agents)]
    yield f"{game.name.title()}: {', '.join(names)}"
    yield f"seed {record.seed}; {rules_text(game.settings.model_dump())}"
    moves = iter(record.moves)
    for first in moves:
        yield from _round(game, itertools.chain([first], moves), names)
    winners = " and ".join(names[seat] for seat in game.winners)
    yield f"\nWon by {winners}." if winners else "\nThe match was not finished."


def round_summary(result: dict[str, Any], names: Sequence[str]) -> Iterator[str]:
    """The lines that explain `game.last_round`."""
    by = "" if result["ended_by"] is None else f", {names[result['ended_by']]}"
    yield f"Round {result['round']} ends: {result['ending'].replace('_', ' ')}{by}"
    for seat, hand in enumerate(result["hands"]):
        if result["outcomes"][seat]:
            yield f"  {names[seat]} shows {' '.join(hand) or 'nothing'}: {result['outcomes'][seat]}"


def _round(game: Game, moves: Iterator[str], names: list[str]) -> Iterator[str]:
    yield f"\nRound {game.round}"
    hands = zip(names, game.hands(), strict=True)
    yield from (f"  {name} is dealt {' '.join(hand)}" for name, hand in hands if hand)
    before, opening = game.last_round, _middle(game)
    turn: list[str] = []
    for move in moves:
        seat = game.to_move or 0
        game.play(move)
        is_finished = game.last_round is not before
        drawn = None if is_finished else game.view(seat).get("drawn")
        turn.append(f"{game.moves[-1]} ({drawn})" if drawn and not turn else game.moves[-1])
        if is_finished or game.to_move != seat:
            yield f"    {opening:14}  {names[seat]}: {', '.join(turn)}"
            turn, opening = [], _middle(game)
        if is_finished and game.last_round:
            yield from (f"  {line}" for line in round_summary(game.last_round, names))
            return
    if turn:
        yield f"    {opening:14}  {names[game.to_move or 0]}: {', '.join(turn)}"


def _middle(game: Game) -> str:
    """What lies open to take when a turn starts."""
    view = game.view(0)
    if "pot" in view:
        return f"pot {' '.join(view['pot']) or 'face down'}"
    return f"top {' '.join(view['pile'][-1:])} of {len(view['pile'])}"
