from functools import partial

import numpy as np
import pytest

from kaartspel.agents import advice, load_agent
from kaartspel.agents.duizenden.search import align
from kaartspel.agents.search import master
from kaartspel.agents.search.beliefs import estimates, likely_worlds
from kaartspel.agents.search.race import Race
from kaartspel.envs import Batch, Game, KaartspelError, new_game
from kaartspel.envs.seats.players import Player

# Laying the run and discarding the nine ends the round.
NEARLY_OUT = "hand 4H 5H 6H 9C; drew 9C; melds KS KH KD; pile 2S; lap 5"
SCATTERED = "hand 2C 5C 9C KC 3D 7D JD 4H 8H QH 6S TS * AS; drew AS; pile 2S; lap 3"


@pytest.fixture
def champion():
    return load_agent("champion", "duizenden")


@pytest.fixture(autouse=True)
def _think_briefly(monkeypatch):
    monkeypatch.setattr(master, "STAGES", ((64, 2), (64, 1)))
    monkeypatch.setattr(master, "WEIGHING", 0.05)


def with_habit(champion, *moves):
    """A master whose champion likes these moves best, in this order."""
    champion.preferences = lambda game: dict.fromkeys(moves, 1 / len(moves))
    return master.Master(champion, 0)


def test_it_corrects_a_blunder_and_keeps_a_move_that_is_as_good_as_another(champion):
    game = Game.from_position("duizenden", SCATTERED)
    assert with_habit(champion, "discard *", "discard 2C").choose(game) == "discard 2C"
    game = Game.from_position(
        "duizenden", "hand 4H 5H 6H 9C 9D 9S 2C; drew 2C; lap 9; totals 990 0"
    )
    either = "meld 4H 5H 6H", "meld 9C 9D 9S"
    for moves in either, either[::-1]:
        assert with_habit(champion, *moves).choose(game) == moves[0]


def test_its_search_follows_from_its_seed_and_not_from_hidden_cards(monkeypatch):
    gains, gain = [], Race.gain
    monkeypatch.setattr(Race, "gain", lambda *it: gains.append(gain(*it)) or gains[-1])

    def found(deal, seed):
        gains.clear()
        load_agent("Master", "duizenden", seed).choose(
            Game.from_position("duizenden", SCATTERED, deal)
        )
        return list(gains)

    assert found(1, seed=0) == found(2, seed=0) != found(1, seed=1)


def test_it_is_offered_only_where_it_gains():
    with pytest.raises(KaartspelError, match="eenendertigen has no master"):
        load_agent("master", "eenendertigen")
    with pytest.raises(KaartspelError, match="plays duizenden"):
        load_agent("master", "duizenden").choose(new_game("eenendertigen", 0))


def test_a_critic_that_is_too_hopeful_does_not_count_against_ending_the_round(champion):
    game, player = Game.from_position("duizenden", NEARLY_OUT), Player(champion)
    trial = game.copy()
    trial.play("meld 4H 5H 6H")
    lines = [
        [game.action("meld 4H 5H 6H"), trial.action("discard 9C")],
        [game.action("discard 5H")],
    ]

    def raced(critic):
        worlds, generator = Batch.from_game(game, 0, 64, 0), np.random.default_rng(0)
        (race := Race(worlds, lines, player, [player], generator, critic=critic)).run(64)
        return race

    hopeful = raced(lambda batch, rows: np.ones(len(rows)))
    assert hopeful.playouts(1).correction.mean() > 0.1
    assert hopeful.gain(0, 1) == pytest.approx(raced(None).gain(0, 1))


def test_a_twin_of_the_habit_that_leads_at_first_does_not_hide_a_better_move(champion, monkeypatch):
    game, player = Game.from_position("duizenden", SCATTERED), Player(champion)
    lines = [[game.action(f"discard {it}")] for it in ("2C", "5C", "9C")]
    race = Race(Batch.from_game(game, 0, 99, 0), lines, player, [player], np.random.default_rng(0))
    # The last line gains 0.1, but bad luck hides that in the first two draws.
    scores = np.zeros(99), np.full(99, 1e-4), np.array([-0.1, *[0.1] * 98])
    monkeypatch.setattr(race, "scores", lambda it: scores[it][: len(race.playouts(it).chance)])
    assert race.challenge([(2, 3), (97, 1)], notable=0.001, doubt=1) == 2


def test_playouts_stop_early_only_among_lines_that_last_equally_long(champion):
    def later_stage(position, *lines):
        """The most turns that a playout took after the first stage."""
        game, player = Game.from_position("duizenden", position), Player(champion)
        worlds, generator = Batch.from_game(game, 0, 64, 0), np.random.default_rng(0)
        lines = [[game.action(move) for move in line] for line in lines]
        critic = partial(estimates, champion)
        race = Race(worlds, lines, player, [player], generator, critic=critic)
        race.challenge([(32, 2), (32, 2)], notable=-1)  # So that neither is dropped.
        return race.playouts(0).turns[32:].max(), race.playouts(0).chance[32:].mean()

    turns, chance = later_stage(SCATTERED, ["discard 2C"], ["discard KC"])
    assert turns <= 12 and 0.3 < chance < 0.6  # The critic has its say by the ninth turn or so.
    assert later_stage(NEARLY_OUT, ["discard 5H"], ["meld 4H 5H 6H"])[0] > 12


@pytest.mark.parametrize("move, leads", [("discard KC", True), ("discard *", False)])
def test_advice_leads_with_its_move_unless_that_is_clearly_worse(monkeypatch, move, leads):
    monkeypatch.setattr(master.Master, "choose", lambda self, game: move)
    best, *_ = advice.advise(Game.from_position("duizenden", SCATTERED), 0.3)
    assert (best.move == move) == leads


def test_after_a_take_the_same_cards_are_drawn_as_after_a_draw():
    game = Game.from_position("duizenden", "hand 4H 5H 9C KD 2S; pile 2D 6H; lap 5")
    worlds, rows = Batch.from_game(game, 0, 1, 0).take([0, 0]), np.arange(2)
    align(worlds.states, rows, actions := np.array([game.action("draw"), game.action("take")]))
    worlds.step(actions)
    drew, took = (it["deck"][it["deck_top"] : it["deck_end"]].tolist() for it in worlds.states)
    assert took == [*drew, worlds.states["drawn"][0]]


def test_likely_worlds_hold_hands_that_hang_together_as_real_ones_do(champion):
    def pairs(hands):
        """Of cards with one rank."""
        suits = (hands[..., :52] > 0).reshape(*hands.shape[:-1], 4, 13).sum(-2)
        return (suits * (suits - 1) / 2).sum(-1)

    found = []
    for seed in range(40):
        game = new_game("duizenden", seed)
        while game._state["turns"] < 10 and not game.play(champion.choose(game)):
            pass
        worlds, other = (
            likely_worlds(game, champion, np.random.default_rng(0), 0.1),
            1 - game.to_move,
        )
        guessed = pairs(worlds.states["hand"][:, other])
        found.append([pairs(game._state["hand"][other]), guessed @ worlds.weights, guessed.mean()])
    true, weighed, unweighed = np.mean(found, axis=0)
    assert abs(weighed - true) < abs(unweighed - true) / 2
