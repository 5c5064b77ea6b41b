"""The search for ways to end a Duizenden round, against trying every order of moves."""

import functools

import numpy as np
import pytest

from kaartspel.agents import analyse, load_agent
from kaartspel.agents.duizenden import search
from kaartspel.agents.duizenden.features import FEATURES
from kaartspel.agents.named_features import as_records
from kaartspel.envs import Batch, new_game
from kaartspel.envs.duizenden.actions import DRAW, TAKE

KEY = "hand", "ends", "table_points"
# A seed, the moves so far with - for a discard, and a way out that a quick plan overlooks.
CASES = [
    (
        700496,
        "draw, -3C, draw, -7C, draw, -9S, take, meld 9S TS JS, meld 7C 7D 7S, -9H, draw, -8D, "
        "draw, -8C, draw, meld *4S 5S 6S, -3C, draw, -5D, draw, -4D, draw, -AD, draw, -AH, "
        "take, meld QH KH AH, meld 8C 8D 8S, -9H, draw, meld 9C 9H 9S, -QC, draw, -3C, draw, "
        "-6H, draw, -AD, draw",
        "meld 3D *4D 5D, add 3S low, add 2S low, discard 7D",
    ),
    (
        701911,
        "draw, -2H, take, meld 2C 2D 2H, -8H, draw, -8C, draw, meld 7C 7D 7S, -3C, draw, -9C, "
        "draw, -6D, draw, -4C, draw, -3D, draw, -5H, draw, -2C, draw, meld QS KS AS, -7D, draw,"
        " meld JC JH JS, -4H, draw, -8H, draw, -8D, draw, -9H, draw",
        "meld *3S 4S 5S, discard QC",
    ),
    (
        700601,
        "take, meld 6C 6D 6H, -7H, draw, -9D, draw, meld 2D 3D 4D, -8D, draw, -7S, draw, meld "
        "*8D 8H 8S, -JC, draw, meld 4D 5D 6D, -8C, draw, -JH, draw, -8C, draw, -2C, draw, add "
        "7D high, -6C, draw, -2C, draw, -7D, draw, -5S, draw, -9C, draw",
        "meld *AC AH AS",
    ),
]


def legal(batch):
    rows, actions = np.nonzero(batch.observe()[1])
    return rows[actions != DRAW], actions[actions != DRAW]


def by_brute_force(position):
    """For each first action that can end the round in this turn, the best margin that it can."""
    seat, played, best = position.to_move[0], position.rounds_played[0], {}
    batch, firsts = position, None
    while len(batch) and len((moves := legal(batch))[0]):
        batch, firsts = batch.take(moves[0]), moves[1] if firsts is None else firsts[moves[0]]
        batch.step(moves[1])
        ended = batch.rounds_played != played
        for first, margin in zip(firsts[ended].tolist(), margins(batch, seat)[ended], strict=True):
            best[first] = max(best.get(first, margin), margin)
        rows = np.flatnonzero(~ended & (batch.to_move == seat))
        parts = [batch.states[it][rows, seat].reshape(len(rows), -1) for it in KEY if len(rows)]
        rows = rows[np.unique(np.c_[firsts[rows], *parts], axis=0, return_index=True)[1]]
        batch, firsts = batch.take(rows), firsts[rows]
    return best


def margins(batch, seat):
    return batch.round_points[:, seat] - batch.round_points[:, 1 - seat]


@functools.cache
def late_positions():
    """With small hands, after slow play that keeps jokers, and on decks that run out."""
    found, agent = [], load_agent("expert", "duizenden")
    for rules in {"packs": 2}, {"packs": 1, "reshuffles": 0}:
        batch, random = (
            Batch("duizenden", np.arange(60), **rules),
            load_agent("random", "duizenden", 0),
        )
        for step in range(260):
            rows = np.flatnonzero(~batch.is_over)
            s = batch.states[rows]
            size = s["hand_size"][np.arange(len(s)), s["to_move"]] + s["pile_size"] * (
                s["phase"] < 2
            )
            jokers = s["hand"][np.arange(len(s)), s["to_move"], -1]
            is_spent = (s["deck_top"] == s["deck_end"]) & (s["reshuffles"] == 0)
            wanted = (size + 2 * jokers <= 9) & ((step % 23 == 0) | is_spent | (jokers > 1))
            found += [batch.take([row]) for row in rows[wanted]]
            batch.step(
                (random if step % 3 and "reshuffles" in rules else agent).act(*batch.observe(rows)),
                rows,
            )
    return found


@pytest.mark.slow
def test_the_best_way_out_is_found_after_every_first_move():
    ways = 0
    for position in late_positions():
        found = {}
        actions = legal(position)[1].tolist()
        for line in [[it] for it in actions] + search.lines(position, actions):
            trial = position.take([0])
            assert all(trial.step([action])[0] for action in line)
            if trial.rounds_played[0] != position.rounds_played[0]:
                found[line[0]] = margins(trial, position.to_move[0])[0]
        assert found == by_brute_force(position)
        ways += bool(found)
    assert ways > 100


def test_the_feature_knows_which_moves_keep_a_way_out():
    """It lets `take` lay its top card anywhere, so that is left out."""
    wrong = []
    for position in late_positions():
        choices = FEATURES.encode(*position.observe())
        flagged = choices.actions[as_records(choices.moves, FEATURES.move)["way_out"] == 1]
        wrong += [*({*flagged.tolist()} ^ {*by_brute_force(position)}) - {TAKE}]
    assert wrong == []


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "moves", "way_out"), CASES)
def test_ways_out_with_jokers_and_last_pairs(seed, moves, way_out):
    game = new_game("duizenden", seed)
    for move in moves.replace("-", "discard ").split(", "):
        game.play(move)
    wanted = game.copy()
    result = [wanted.play(move) for move in way_out.split(", ")][-1]
    best = analyse(game, effort=0.3)[0]
    assert [game.play(move) for move in best.line][-1]["points"] == result["points"]


def test_a_huge_hand_is_searched_within_bounds():
    """A hand of fifty cards has more coverings than could ever be tried."""
    game = new_game("duizenden", 4)
    while len(game.view(0)["pile"]) < 36 or "take" not in game.legal_moves():
        game.play("draw")
        game.play(game.legal_moves()[-1])
    game.play("take")
    game.play(game.legal_moves()[0])
    lines = search.lines(
        Batch.from_game(game, game.to_move, 1, 0), [*map(game.action, game.legal_moves())]
    )
    assert [game.play(game.move(action)) for action in lines[0]][-1]


@pytest.mark.parametrize(
    "hand",
    [
        "7D 8D 9D AH JH 8S * * 2C 2D 2H 5C 5D 5H",
        "4C 5C 8C TC JC KC 4D AH 4H AS * * * *",
        "2C 4C 8C TC QC KC AD 2D AH QH KH * * *",
    ],
)
def test_many_jokers_do_not_hide_a_way_out(hand):
    *held, drawn = hand.split()
    others = "3S 3S 6S 6S 9S 9S JS JS 3H 3H 6H 6H 9H 9H KS 7S"
    game = new_game("duizenden", decks=[" ".join([*held, others, drawn])])
    for move in "draw", "discard KS", "draw", "discard 7S", "draw":
        game.play(move)
    choices = FEATURES.encode(game.observation(0)[None], game.action_mask()[None])
    actions = choices.actions.tolist()
    firsts = {line[0] for line in search.lines(Batch.from_game(game, 0, 1, 0), actions)}
    flagged = choices.actions[as_records(choices.moves, FEATURES.move)["way_out"] == 1]
    assert {*flagged.tolist()} == firsts != set()


@pytest.mark.parametrize(("target", "is_lost"), [(1000, False), (100, True)])
def test_a_way_out_that_loses_the_match_may_be_declined(target, is_lost):
    """Going out gives 65 points. The other has 260 on the table, and only seven cards in hand."""
    mine = "2C 3C 4C 5C 6C 7C 2D 3D 4D 5D 6D 7D 8D"
    theirs = "QS KS AS QS KS AS 2H 4H 6H 8H 2S 4S 6S"
    game = new_game("duizenden", target=target, decks=[f"{mine} {theirs} KH 9H 9S JH 9C JD"])
    turns = "draw, discard 9H, draw, meld QS KS AS, discard 9S, draw, discard JH, draw"
    for move in f"{turns}, meld QS KS AS, discard 9C, draw".split(", "):
        game.play(move)
    choices = FEATURES.encode(game.observation(0)[None], game.action_mask()[None])
    move = as_records(choices.moves, FEATURES.move)[game.legal_moves().index("discard 5C")]
    assert (move["way_out_forgone"], move["way_out_wasted"]) == (1, not is_lost)
