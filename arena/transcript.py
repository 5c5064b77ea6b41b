"""A recorded match as text that a card player can read."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from kaartspel.arena.records import Record
from kaartspel.arena.reports import printable, rules_text
from kaartspel.envs import Game
from kaartspel.envs.views import RoundResult


def transcript(record: Record, marks: Mapping[int, str] | None = None) -> Iterator[str]:
    """The match as lines of text. `marks` has remarks to print, by the index of their move."""
    game = record.start()
    names = [f"{printable(name)} ({seat})" for seat, name in enumerate(record.agents)]
    yield f"{game.name.title()}: {', '.join(names)}"
    yield f"seed {record.seed}; {rules_text(game.settings.model_dump())}"
    if game.origin:
        yield f"from the position {printable(game.origin.text)}"
    moves = iter(record.moves)
    for first in moves:
        yield from _round(game, itertools.chain([first], moves), names, marks or {})
    winners = " and ".join(names[seat] for seat in game.winners)
    yield f"\nWon by {winners}." if winners else "\nThe match was not finished."


def round_summary(result: RoundResult, names: Sequence[str], own_seat: int = -1) -> Iterator[str]:
    """The lines that explain a round's result, to whoever has `own_seat`."""
    by = "" if result["ended_by"] is None else f", {names[result['ended_by']]}"
    yield f"Round {result['round']} ends: {result['ending'].replace('_', ' ')}{by}"
    for seat, (hand, outcome) in enumerate(zip(result["hands"], result["outcomes"], strict=True)):
        if seat == own_seat:  # The game tells its outcomes of a third person.
            outcome = outcome.replace("loses ", "lose ").replace(" has ", " have ")
        if outcome:
            verb = "show" if seat == own_seat else "shows"
            yield f"  {names[seat]} {verb} {' '.join(hand) or 'nothing'}: {outcome}"


def _round(
    game: Game, moves: Iterator[str], names: list[str], marks: Mapping[int, str]
) -> Iterator[str]:
    yield f"\nRound {game.round}"
    hands, has = zip(names, game.hands(), strict=True), "holds" if game.is_set_up else "is dealt"
    yield from (f"  {name} {has} {' '.join(hand)}" for name, hand in hands if hand)
    on_offer = game.spec.on_offer(game.view(0))
    turn: list[str] = []

    def told(seat: int) -> Iterator[str]:
        yield f"    {on_offer:14}  {names[seat]}: {', '.join(turn)}"
        numbers = range(len(game.moves) - len(turn), len(game.moves))
        yield from (f"      ? {marks[number]}" for number in numbers if number in marks)

    for move in moves:
        seat = game.to_move or 0
        result = game.play(move)
        seen = "" if result or turn else game.spec.just_seen(game.view(seat))
        turn.append(f"{game.moves[-1]} ({seen})" if seen else game.moves[-1])
        if result or game.to_move != seat:
            yield from told(seat)
            turn, on_offer = [], game.spec.on_offer(game.view(0))
        if result:
            yield from (f"  {line}" for line in round_summary(result, names))
            return
    if turn:
        yield from told(game.to_move or 0)
