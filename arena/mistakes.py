"""The costly moves of a recorded match."""

from collections.abc import Callable

from kaartspel.agents.advice import judge
from kaartspel.arena.records import Record


def costly_moves(
    record: Record, effort: float, on_progress: Callable[[int, int], None]
) -> dict[int, str]:
    """What each mistake cost and what was better, by the move's place in the record."""
    game, marks = record.start(), {}
    for number, typed in enumerate(record.moves):
        move = game.move(game.action(typed))
        if game.action_mask().sum() > 1:
            best, own, is_mistake = judge(game, move, effort)
            if is_mistake:
                cost, low, high = (f"{100 * it:.1f}" for it in (own.cost, own.low, own.high))
                marks[number] = (
                    f"{move} costs {cost} points of winning chance ({low} to {high}); "
                    f"better is {', '.join(best.line)}"
                )
        game.play(move)
        on_progress(number + 1, len(record.moves))
    return marks
