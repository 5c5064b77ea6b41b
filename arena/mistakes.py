"""The costly moves of a recorded match."""

from collections.abc import Callable

from kaartspel.agents.search.analysis import analyse
from kaartspel.arena.records import Record

NOTABLE = 0.01  # A smaller cost is not worth a mark, however sure it is.


def costly_moves(
    record: Record, effort: float, on_progress: Callable[[int, int], None]
) -> dict[int, str]:
    """By a move's place in the record, what it cost, where its interval shows that it did."""
    game, marks = record.start(), {}
    for number, typed in enumerate(record.moves):
        move = game.move(game.action(typed))
        if game.action_mask().sum() > 1:
            verdicts = analyse(game, number, effort, [move])
            own = next(verdict for verdict in verdicts if verdict.move == move)
            if own.low > 0 and own.cost >= NOTABLE:
                cost, low, high = (f"{100 * it:.1f}" for it in (own.cost, own.low, own.high))
                marks[number] = (
                    f"{move} costs {cost} points of winning chance ({low} to {high}); "
                    f"better is {', '.join(verdicts[0].line)}"
                )
        game.play(move)
        on_progress(number + 1, len(record.moves))
    return marks
