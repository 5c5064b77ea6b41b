"""All that one seat has seen of a round, and other rounds that would have looked the same."""

import functools
from collections import Counter

import numpy as np

from kaartspel.envs.cards import FACE_DOWN
from kaartspel.envs.engine.registry import CACHES, GAMES
from kaartspel.envs.engine.worlds import Past, sample_worlds
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.openspiel.dealing import DealtRound
from kaartspel.envs.spec import Settings


def recalled(round_: DealtRound, seat: int) -> str:
    """A line for the deal and each move: the cards that came into view, and who is to move."""
    lines, before = [f"seat {seat}"], None
    for step in round_.steps:
        news = _news(round_.game, round_.settings, seat, before, step.after)
        lines.append(f"{step.move}; {news}")
        before = step.after
    return "\n".join(lines)


def resampled(round_: DealtRound, seat: int, generator: np.random.Generator) -> list[int]:
    """The cards and actions of an unfinished round that `seat` cannot tell from this one."""
    spec, states = round_.spec, [round_.read(step.after) for step in round_.steps]
    decks = np.array(list({s["reshuffled"]: s["deck"] for s in states}.values()))
    start = np.frombuffer(bytearray(round_.steps[0].after), spec.state)
    start["deck"] = decks[0]  # At the deal, the later cards were not picked yet.
    actions = [spec.action(s, step.move) for s, step in zip(states, round_.steps[1:], strict=False)]
    world = sample_worlds(spec, Past(start, actions, decks), seat, 1, generator)
    history = world.decks[0, 0, : states[0]["deck_top"]].tolist()
    for s, step, action in zip(states, round_.steps[1:], world.actions[0].tolist(), strict=False):
        dealt = world.decks[0, s["reshuffled"], s["deck_top"] :][: len(step.cards)]
        history += [action, *dealt.tolist()]
    return history


@functools.lru_cache(4096)
def _in_sight(
    game: str, settings: Settings, seat: int, state: bytes
) -> list[tuple[str, Counter[str]]]:
    """The cards that lie open, by row of the table."""
    spec = GAMES[game]
    s, names = np.frombuffer(state, spec.state)[0], [f"seat {it}" for it in range(settings.players)]
    rows = [
        (label.format(*names), Counter(it for group in groups for it in group if it != FACE_DOWN))
        for label, groups in spec.table(spec.seen(s, settings, seat))
    ]
    if s["to_move"] == NOBODY:
        hands = zip(names, spec.shown(s)["hands"], strict=True)
        rows += [(f"{name} shows", Counter(hand)) for name, hand in hands]
    return [(label.split(",")[0].strip(), cards) for label, cards in rows]


@functools.lru_cache(16_384)
def _news(game: str, settings: Settings, seat: int, before: bytes | None, after: bytes) -> str:
    """The cards that came into the sight of `seat` between two states, and who is to move."""
    rows = _in_sight(game, settings, seat, after)
    old = dict(enumerate(_in_sight(game, settings, seat, before))) if before else {}
    news = []
    for number, (label, cards) in enumerate(rows):
        if new := cards - old.get(number, ("", Counter()))[1]:
            news.append(f"{label}: {' '.join(sorted(new.elements()))}")
    mover = np.frombuffer(after, GAMES[game].state)[0]["to_move"]
    return "; ".join([*news, f"seat {mover} to move" if mover != NOBODY else "over"])


CACHES += _in_sight, _news
