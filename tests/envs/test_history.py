"""The round's last moves. `test_reference.py` holds `Game.history` to the plain rules."""

import gymnasium
import kuhn
import numpy as np
import pytest
from helpers import SEEDS, TABLES, positions
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO

from kaartspel.agents import SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.envs import Agent, Batch, Encoder, KaartspelError, WithMask, aec_env, new_game
from kaartspel.envs.sb3 import vec_env
from kaartspel.envs.seats.agent import ListAgent, legal_actions
from kaartspel.envs.seats.players import Player

GAME, ID = "eenendertigen", "kaartspel.envs:Eenendertigen-v0"
LAYOUT, KINDS = new_game(GAME).spec.layout, new_game(GAME).spec.loops.kinds


def check(observations, history):
    """An observation tells each seat's last swap too, and whether the dealer has chosen."""
    for o, moves in zip(LAYOUT.named(observations), history, strict=True):
        assert (moves[0, 1] >= 0) == (o["phase"] != 0)
        swaps = moves[moves[:, 1] == KINDS.index("swap")]
        for seat in set(swaps[:, 0]):
            assert (swaps[swaps[:, 0] == seat][0, 2:] + 1 == o["last_swaps"][seat]).all()


class Recalling(Agent):
    history, longest = 6, 0

    def act(self, observations, masks, history):
        assert history.shape == (len(masks), 6, 4)
        check(observations, history)
        self.longest = max(self.longest, (history[:, :, 1] >= 0).sum(axis=1).max())
        return load_agent("expert", GAME).act(observations, masks)


class Echoing(ListAgent):
    """Passes right after another's `keep`, and otherwise makes its last legal move."""

    game, history = GAME, 2

    def pick(self, observations, actions, starts, history):
        check(observations, history)
        passes = history[:, 0, 1] == KINDS.index("keep")
        return actions[np.where(passes, starts[:-1], starts[1:] - 1)]


class Moves(Encoder):
    history = 4

    def encode(self, table, observations, masks, history):
        check(observations, history)
        return history


@given(TABLES, SEEDS, st.booleans())
def test_a_batch_keeps_the_history_of_the_game_on_its_own(table, seed, skip_forced):
    name, rules = table
    batch, agent = Batch(name, [seed], **rules), load_agent("greedy", name)
    batch.keep_history(7)
    batch.keep_games()
    for step in range(60):
        seat = step % rules["players"]
        assert (batch.history([0], [seat])[0] == batch.game(0).history(seat, 7)).all()
        if batch.is_over[0]:
            batch.reset([seed + step])
        else:
            batch.step(agent.act(*batch.observe()), skip_forced=skip_forced)


def test_listed_moves_involve_the_cards_that_playing_them_shows(name):
    game, loops = new_game(name, 2), new_game(name).spec.loops
    games = [it.copy() for it, _ in zip(positions(game, 0), range(30), strict=False)]
    actions, starts = legal_actions(np.stack([it.action_mask() for it in games]))
    kinds, cards = np.empty_like(actions), np.empty((len(actions), loops.slots), np.int64)
    observations = np.stack([it.observation(it.to_move) for it in games])
    loops.involved(observations, actions, starts, kinds, cards)
    for move, row in enumerate(np.repeat(np.arange(len(games)), np.diff(starts))):
        twin = games[row].copy()
        if not twin.play(twin.move(actions[move])):  # A new round has an empty history.
            assert twin.history(0, 1)[0, 1:].tolist() == [kinds[move], *cards[move]]


def test_a_layout_says_truly_how_to_read_its_parts(name):
    spec = new_game(name).spec
    cards = len(spec.pack.names)
    for part in spec.layout.parts:
        assert part.by_seat == (part.shape[:1] == (spec.max_players,))
        is_plane = part.shape[-1:] in [(cards,), (cards - 1,)]
        assert is_plane == (part.holds in ("counts", "flags"))
        assert ("hundreds" in part.meaning) == (part.holds == "wide")
        assert part.meaning.startswith("1 + ") == (part.holds == "cards")


def test_a_worked_example():
    game = new_game(GAME, decks=["7H KS TS JC TD JH AS 8D QD"])
    for move in "keep", "swap 7H 8D", "pass":
        game.play(move)
    seven, eight = map(game.spec.pack.card, ["7H", "8D"])
    expected = [[0, 2, -1, -1], [1, 5, seven, eight], [0, 0, -1, -1], [-1, -1, -1, -1]]
    assert game.history(1, 4).tolist() == expected


def test_threads_and_mixed_tables_change_nothing():
    rules = [new_game(GAME, players=2 + i % 3).settings for i in range(600)]
    batch = Batch(GAME, np.arange(600), threads=2, players=4)
    batch.keep_history(3)
    batch.reset(np.arange(600), rules=rules)
    for _ in range(4):
        batch.step(batch.observe()[1].cumsum(axis=1).argmax(axis=1))
    check(batch.observe()[0], batch.history())
    assert (batch.history()[:, :, 0].max(axis=1) < batch.states["players"]).all()


@pytest.mark.slow
def test_each_action_of_a_plain_game_is_a_kind(third_game):
    batch = Batch("kuhn", [0])
    batch.keep_history(3)
    for action in kuhn.CHECK, kuhn.BET:
        batch.step([action])
    assert batch.history()[0].tolist() == [[1, kuhn.BET], [0, kuhn.CHECK], [-1, -1]]


def test_worlds_have_the_moves_so_far(name):
    game = new_game(name, 5, players=3)
    next(it for it in positions(game, 0) if it.moves_in_round == 4)
    worlds = Batch.from_game(game, 1, 5, 0).take([0, 3])
    worlds.keep_history(9)
    assert (worlds.take([1, 1]).history(seats=[1, 1]) == game.history(1, 9)).all()


def test_worlds_are_weighed_by_an_agent_that_remembers():
    game = new_game(GAME, 3)
    for _ in range(2):
        game.play(Recalling().choose(game))
    agents = Recalling(), load_agent("expert", GAME)
    own, plain = (Batch.from_game(game, game.to_move, 50, 0, it).weights for it in agents)
    assert own == pytest.approx(plain)
    assert own.max() > 2 * own.min()


def test_moves_that_were_not_kept_are_never_made_up(name):
    batch = Batch(name, [0, 1])
    with pytest.raises(KaartspelError, match="keep_history"):
        batch.history()
    batch.step([0], [0])
    batch.keep_history(1)
    assert (batch.history([1]) == -1).all()
    with pytest.raises(KaartspelError, match="not kept"):
        batch.history([0])
    batch.step(batch.random_actions([0], np.array([0.9])), [0])
    batch.keep_history(3)
    assert batch.history([0], length=1)[0, 0, 1] >= 0
    assert (batch.history([1]) == -1).all()
    with pytest.raises(KaartspelError, match="not kept"):
        batch.history([0])


def test_gymnasium_and_sb3_give_it_to_the_encoder_and_the_opponent():
    opponent = Recalling()
    envs = gymnasium.make_vec(ID, 8, players=3, opponent=opponent, encoder=Moves())
    sb3 = vec_env(GAME, 8, seed=0, encoder=WithMask(Moves()))
    envs.reset(seed=0)
    sb3.reset()
    for step in range(25):
        if step == 2:  # In the middle of a round, and with a longer history than was kept.
            sb3.set_attr("opponent", late := Recalling())
        seen = envs.step(envs.action_masks().cumsum(axis=1).argmax(axis=1))[0]
        masked = sb3.step(np.stack(sb3.env_method("action_masks")).argmax(axis=1))[0]
    assert seen in envs.observation_space
    assert seen.max() > 0 < masked["obs"].max()
    assert opponent.longest == 6
    assert late.longest > 0


def test_a_tournament_gives_it_to_agents_and_to_an_sb3_models_encoder():
    model = MaskablePPO("MlpPolicy", vec_env(GAME, 4, encoder=Moves()), n_steps=16, seed=0).learn(
        64
    )
    results = tournament(GAME, [Recalling(), SB3Agent(model)], matches=20)
    assert results.agents[0].win_rate > 0.5


def test_pettingzoo_counts_seats_from_each_observer():
    env = aec_env(GAME, players=3, encoder=Moves())
    env.reset(seed=0)
    env.step(0)
    assert [env.observe(it)["observation"][0, 0] for it in env.agents] == [2, 1, 0]


def test_lists_masks_and_single_games_give_the_same_moves():
    agent, batch = Echoing(), Batch(GAME, np.arange(6))
    batch.keep_history(5)
    batch.keep_games()
    batch.step(np.arange(6) % 2)
    actions = Player(agent).act(batch, np.arange(6))
    assert actions.tolist() == [2, 13] * 3
    assert (agent.act(*batch.observe(), history=batch.history(length=2)) == actions).all()
    assert [Player(agent).choose(batch.game(row)) == "pass" for row in (0, 1)] == [True, False]


@pytest.mark.parametrize("history", [None, np.zeros((1, 3, 4), int), np.full((1, 2, 4), 40)])
def test_a_wrong_history_is_refused(history):
    with pytest.raises(KaartspelError, match="history"):
        Echoing().act(*Batch(GAME, [0]).observe(), history=history)


def test_only_a_number_is_a_request():
    agent = load_agent("random", GAME)
    agent.history = ["notes of its own"]
    assert agent.choose(new_game(GAME)) in ("keep", "switch")
    agent.history = -1
    with pytest.raises(KaartspelError, match="0 to 1024 moves"):
        Player(agent)
