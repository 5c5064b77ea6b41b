"""Worlds depend on a seat's knowledge alone, and agents that search get nothing more."""

import gc
import itertools
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from helpers import SEEDS, SHORT, TABLES, positions
from hypothesis import given
from reference.eenendertigen import worth

from kaartspel.agents import Agent, load_agent
from kaartspel.arena import read_records, tournament
from kaartspel.envs import Batch, Game, KaartspelError, new_game
from kaartspel.envs.seats.players import Player


def assert_worlds_fit(game, seat, seed):
    worlds = Batch.from_game(game, seat, 6, seed)
    assert (worlds.observe(seats=[seat] * 6)[0] == game.observation(seat)).all()
    other = game.redeal(seat, seed + 1)
    assert (Batch.from_game(other, seat, 6, seed).raw == worlds.raw).all()


@pytest.mark.slow
@given(TABLES, SEEDS)
def test_worlds_look_the_same_and_do_not_depend_on_the_true_cards(table, seed):
    game = new_game(table[0], seed, **table[1])
    for number, _ in enumerate(positions(game, seed)):
        if number % 5 == 0:
            assert_worlds_fit(game, number % game.players, seed)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 4, 6])
def test_also_after_many_reshuffles_with_twins_in_several_decks(players):
    game, generator = (
        new_game("duizenden", 1, players=players, reshuffles=10),
        np.random.default_rng(0),
    )
    while game.round == 1:
        if len(game.moves) % 41 == 0:
            assert_worlds_fit(game, 0, len(game.moves))
        game.play(generator.choice([it for it in game.legal_moves() if it.startswith("d")]))
    assert game.last_round["ending"] == "deck_spent"


def test_heads_up_a_reshuffle_shows_the_other_hand():
    """All other cards are then in sight."""
    game = new_game("duizenden", 3)
    while game.view(0)["reshuffles_left"] == 3:
        game.play("draw")
        game.play(game.legal_moves()[-1])
    assert all(game.redeal(0, seed).hands() == game.hands() for seed in range(5))


def test_games_that_differ_in_hidden_cards_give_the_same_worlds():
    decks = "7H KS TS JC TD JH AS 8D QD", "TS 7H KS AC 9C JH QD AS 8D 7C"
    games = [new_game("eenendertigen", seed, [deck]) for seed, deck in enumerate(decks)]
    for game, move in itertools.product(games, ["keep", "swap 7H 8D", "swap JH QD"]):
        game.play(move)
    assert pickle.dumps(games[0].redeal(0, 5)) == pickle.dumps(games[1].redeal(0, 5))


def test_the_cards_that_took_the_pile_are_dealt_at_once_if_it_has_their_twins(monkeypatch):
    """Left to chance, a few such takes in a round made the search for worlds give up."""
    mine, theirs = (
        "5H 6H 7H 2C 2C 3C 3C 4C 4C 5C 5C 6C 6C",
        "5H 6H 2D 2D 3D 3D 4D 4D 8S 8S 9S 9S TS",
    )
    game = new_game("duizenden", 0, decks=[f"{mine} {theirs} KS KC KC KD KD KH"])
    for card in "5H", "2D", "6H", "2D", "7H":
        game.play("draw")
        game.play(f"discard {card}")
    for move in "take", "meld 5H 6H 7H", "discard 3D":
        game.play(move)
    monkeypatch.setattr("kaartspel.envs.engine.worlds.MOST_TRIES", 2)
    assert all({"5H", "6H"} <= set(it) for it in hands_in(Batch.from_game(game, 0, 50, 0), 1))


def hands_in(worlds, seat):
    return [tuple(worlds.spec.hands(state)[seat]) for state in worlds.states]


def test_every_possible_hand_is_equally_likely():
    """Seat 1 had no 31 before or after its swap: so it holds any two of 25 cards, but for the red
    aces with a ten of their suit."""
    game = new_game("eenendertigen", decks=["7H KS TS JC 9C JH AS 8D QD"])
    for move in "keep", "swap 7H 8D", "swap JH QD":
        game.play(move)
    counts = Counter(hands_in(Batch.from_game(game, 0, 29_400, 0), 1))
    assert len(counts) == 25 * 24 // 2 - 6
    # Chi-squared with 293 degrees of freedom passes 374 once in a thousand times.
    assert sum((it - 100) ** 2 / 100 for it in counts.values()) < 374


def test_weights_keep_the_hands_with_which_the_agent_would_have_moved_so():
    """Greedy passes on 20 or more, if no swap gains."""
    game = new_game("eenendertigen", decks=["JC TC QC 7H KS TS AS 8D QD"])
    for move in "keep", "pass":
        game.play(move)
    worlds = Batch.from_game(game, 1, 3000, 0, load_agent("greedy", "eenendertigen"), 1e-9)
    for hand, weight in zip(hands_in(worlds, 0), worlds.weights, strict=True):
        swaps = [
            (*two, card) for two in itertools.combinations(hand, 2) for card in ("AS", "8D", "QD")
        ]
        assert (weight > 1e-6) == (worth(hand) >= max(20, *map(worth, swaps)))
    assert worlds.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "bad", [{"n": 0}, {"n": 10**9}, {"seat": 2}, {"seed": -1}, {"slips": 0}, {"agent": "expert"}]
)
def test_bad_requests_for_worlds_are_refused(bad):
    with pytest.raises(KaartspelError):
        Batch.from_game(new_game("duizenden"), **{"seat": 0, "n": 1} | bad)


class Snoop(Agent):
    """Keeps all that it is handed, and remembers where it sits."""

    handed = ()

    def __init__(self):
        self.generator, self.seats, self.moves = np.random.default_rng(), set(), []

    def choose(self, game):
        self.seats.add(game.to_move)
        assert (len(self.seats), game.moves[: len(self.moves)]) == (1, self.moves)
        self.moves = game.moves.copy()
        Snoop.handed += ((game, self.generator),)
        return game.legal_moves()[-1]


def reachable_bytes(root):
    """Of all numbers and arrays, however private."""
    found, waiting, seen = [], [root], set()
    while waiting:
        if id(it := waiting.pop()) in seen or isinstance(it, type):
            continue
        seen.add(id(it))
        if isinstance(it, np.ndarray):
            found.append(it.tobytes())
            waiting.append(it.base)
        elif isinstance(it, int):
            found.append((it % 2**64).to_bytes(8, "little"))
        else:
            waiting += gc.get_referents(it)
    return b"|".join(found)


@pytest.mark.slow
def test_an_agent_that_looks_finds_no_card_and_no_seed(name, monkeypatch):
    monkeypatch.setattr(Snoop, "handed", ())
    seed, rules = 987654321012, {"duizenden": {"max_rounds": 1}}.get(name, {"scoring": "highest"})
    tournament(name, [Snoop(), "greedy"], players=3, matches=12, seed=seed, rules=rules, record="r")
    secrets = {seed.to_bytes(8, "little")}
    for record in read_records("r"):
        deck = record.start()._states["deck"][0].tobytes()
        secrets |= {record.seed.to_bytes(8, "little"), deck[-12:], deck[:13], deck[13:26]}
        assert record.seed.to_bytes(8, "little") in reachable_bytes(record.start())
    assert len(Snoop.handed) > 20
    for game, generator in Snoop.handed:
        loot = reachable_bytes((game, generator.bit_generator.seed_seq.entropy))
        assert not any(secret in loot for secret in secrets)


def test_an_environment_asks_such_an_opponent_too(name, monkeypatch):
    monkeypatch.setattr(Snoop, "handed", ())
    envs = gymnasium.make_vec(f"{name.title()}-v0", 2, opponent=Snoop(), episode="round", players=3)
    _, infos = envs.reset(seed=0)
    for _ in range(60):
        infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
    assert len(Snoop.handed) > 30


def test_a_player_hands_over_a_redeal_with_the_public_moves(name, monkeypatch):
    monkeypatch.setattr(Snoop, "handed", ())
    game, player = new_game(name, 2, **SHORT[name]), Player(Snoop(), 0)
    for _ in range(3):
        seat, move = game.to_move, player.choose(game)
        twin = Snoop.handed[-1][0]
        assert isinstance(twin, Game)
        assert (twin.view(seat), twin.moves) == (game.view(seat), game.moves)
        assert twin.hands() != game.hands()
        game.play(move)


def test_an_agent_that_slips_rules_no_world_out():
    game, agent = new_game("duizenden", 0), load_agent("expert", "duizenden")
    while game.moves_in_round < 30:
        game.play(agent.choose(game))
    assert Batch.from_game(game, 0, 200, 0, agent, slips=0.15).weights.min() > 0
