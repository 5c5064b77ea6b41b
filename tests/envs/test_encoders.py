import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RescaleObservation
from helpers import positions

from kaartspel.agents import CardPlanes, MoveFeatures, load_agent
from kaartspel.agents.games import KNOWLEDGE, knowledge_of
from kaartspel.envs import (
    Batch,
    Encoder,
    KaartspelError,
    RawObservation,
    Table,
    WithMask,
    aec_env,
    game_spec,
    new_game,
)
from kaartspel.envs.cards import words
from kaartspel.envs.sb3 import vec_env


class Hand(Encoder):
    def encode(self, table, observations, masks):
        hand = table.spec.layout.named(observations)["hand"]
        return {"hand": hand / np.float32(4), "moves": masks.sum(axis=1, keepdims=True)}


ENCODERS = [None, RawObservation(np.int8), CardPlanes(), MoveFeatures(), WithMask(Hand())]


def env_id(name):
    return f"kaartspel.envs:{name.title()}-v0"


def seen(game):
    return game.observation(game.to_move)[None], game.action_mask()[None]


def jokers_in_hand():
    """In seat 0's second turn, with four jokers to lay."""
    game = new_game("duizenden", 0, [["*"] * 4 + words("2C 5C 8C 3D 6D 9D 4H 7H KS")])
    for move in ["draw", "discard KS", "draw"]:
        game.play(move)
    game.play(next(it for it in game.legal_moves() if it.startswith("discard")))
    game.play("draw")
    return game


def test_the_default_is_the_observation_as_float32(name):
    env = gymnasium.make(env_id(name))
    observation, info = env.reset(seed=0)
    raw = env.unwrapped.games.batch.observe(seats=[info["seat"]])[0][0]
    assert observation.dtype == env.observation_space.dtype == np.float32
    assert (observation == raw).all()
    scaled, _ = RescaleObservation(env, np.float32(0), np.float32(1)).reset(seed=0)
    layout = game_spec(name).layout
    low, high = layout.low.astype(float), layout.high.astype(float)
    assert scaled == pytest.approx((raw - low) / (high - low), abs=1e-6)


@pytest.mark.parametrize("encoder", ENCODERS, ids=lambda it: type(it).__name__)
def test_every_adapter_stays_within_the_encoders_space(name, encoder):
    keywords = {"encoder": encoder, "players": 3, "episode": "round"}
    env, envs = (
        gymnasium.make(env_id(name), **keywords),
        gymnasium.make_vec(env_id(name), 4, **keywords),
    )
    sb3, aec = vec_env(name, 4, seed=0, **keywords), aec_env(name, **keywords)
    (_, info), (_, infos), done = env.reset(seed=0), envs.reset(seed=0), False
    while not done:
        observation, _, done, _, info = env.step(info["action_mask"].argmax())
        observations, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
        assert observation in env.observation_space
        assert observations in envs.observation_space
    assert sb3.reset() in envs.observation_space
    *_, infos = sb3.step(sb3.action_masks().argmin(axis=1))
    assert infos[3]["terminal_observation"] in env.observation_space
    aec.reset(seed=0)
    assert all(aec.observe(it) in aec.observation_space(it) for it in aec.agents)


def test_the_mask_in_the_observation_is_that_of_the_info(name):
    envs = gymnasium.make_vec(env_id(name), 32, encoder=WithMask(), episode="round")
    agent, (observations, infos), episodes = load_agent("greedy", name), envs.reset(seed=0), 0
    while episodes < 32:
        actions = agent.act(observations["obs"], observations["mask"])
        observations, _, done, _, infos = envs.step(actions)
        assert (observations["mask"] == infos["action_mask"]).all()
        episodes += done.sum()


def test_a_space_travels_with_an_encoder_that_cannot_be_imported():
    class Doubled(Encoder):
        def encode(self, table, observations, masks):
            return 2.0 * masks

    space = gymnasium.make(env_id("eenendertigen"), encoder=Doubled()).observation_space
    assert pickle.loads(pickle.dumps(space)).encoding(None, np.ones(1)) == 2


def test_what_is_no_encoder_is_refused():
    class Misfit(Hand):
        def space(self, table):
            return gymnasium.spaces.Box(0, 1, (3,))

    class OneRow(Encoder):
        def encode(self, table, observations, masks):
            return observations[0]

    cases = {MoveFeatures: "Encoder object", "planes": "Encoder object"}
    for encoder, cause in (cases | {Misfit(): "its space has", OneRow(): "a row for each"}).items():
        with pytest.raises(KaartspelError, match=cause):
            vec_env("eenendertigen", 2, encoder=encoder)


def test_duizenden_planes_put_each_card_at_its_suit_and_rank():
    hand = ["*", "AC", "AC", "KS", *words("2D 3D 4D 6D 8D 9H JH QH 5S")]
    game = new_game("duizenden", 0, [hand + words("2C 3C 4C 6C 7C 8C 9C TC JC QC 2S 3S 4S 7H 9S")])
    game.play("draw")
    game.play("meld 2D 3D 4D")
    game.play("discard KS")
    table = Table("duizenden", 2)
    encoded = CardPlanes().encode(table, game.observation(0)[None], game.action_mask(0)[None])[0]
    planes = dict(zip(CardPlanes().names(table), encoded, strict=True))

    def cards(name):
        found = zip(*np.nonzero(planes[name]), strict=True)
        return {"A23456789TJQK"[r] + "CDHS"[s]: planes[name][s, r].item() for s, r in found}

    assert cards("hand") == {"AC": 1} | dict.fromkeys(words("6D 8D 9H JH QH 5S 9S"), 0.5)
    assert (planes["hand_jokers"] == 0.25).all()
    assert cards("top") == cards("discarded_0") == {"KS": 1}
    assert cards("pile_nearness") == pytest.approx({"KS": 1, "7H": 0.8})
    assert (cards("fits_low_0"), cards("fits_high_0")) == ({"AD": 1}, {"5D": 1})
    assert cards("declined_0") == {"7H": 1}
    assert not cards("known_1")
    assert planes["to_move_1"].all()


def test_eenendertigen_planes_show_the_slots_that_a_swap_names():
    game = new_game("eenendertigen", 0, [["AS", "7C", "9H", "KC", "KD", "8S", "QH", "TD", "JS"]])
    game.play("keep")
    table = Table("eenendertigen", 2)
    planes = CardPlanes().encode(table, *seen(game))[0]
    names, pack = CardPlanes().names(table), game.spec.pack.names
    for action in range(5, 14):
        slots = zip(("hand", "pot"), divmod(action - 5, 3), strict=True)
        cards = [pack[planes[names.index(f"{it}_slot_{slot}")].argmax()] for it, slot in slots]
        assert game.move(action) == f"swap {cards[0]} {cards[1]}"


def test_planes_are_sized_for_the_table(name):
    small, large = (CardPlanes().space(Table(name, n)).shape[0] for n in (2, 5))
    assert small < large
    with pytest.raises(KaartspelError, match="sized for 2 players"):
        CardPlanes().encode(Table(name, 2), *Batch(name, [0], players=3).observe())


@pytest.mark.parametrize("rows", [4, 48])
def test_each_move_is_described_in_the_row_that_its_mask_says(name, rows):
    encoder, table = MoveFeatures(rows), Table(name, 2)
    games = [it.copy() for _, it in zip(range(80), positions(new_game(name, 1), 1), strict=False)]
    games += [jokers_in_hand()] * (name == "duizenden")
    observations, masks = map(np.concatenate, zip(*map(seen, games), strict=True))
    padded = encoder.split(table, encoder.encode(table, observations, masks))
    ragged, where = encoder.ragged(table, observations, masks), encoder.locate(table, masks)
    assert (padded[0] == ragged.positions).all()
    assert (where.actions == masks.nonzero()[1]).all()
    for position, row in np.ndindex(padded[1].shape[:2]):
        here = (where.positions == position) & (where.rows == row)
        expected = ragged.moves[here].mean(axis=0) if here.any() else 0
        assert np.allclose(padded[1][position, row], expected, atol=1e-6)
        assert (where.sharing[here] == here.sum()).all()


def test_with_a_hand_of_jokers_only_joker_moves_share_a_row():
    game = jokers_in_hand()
    where = MoveFeatures().locate(Table("duizenden", 2), game.action_mask()[None])
    assert len(where.actions) == len(game.legal_moves()) > 100  # Each of the 100 melds, in jokers.
    jokers = np.array([game.move(action).count("*") for action in where.actions])
    assert (where.sharing == 1).sum() == 47
    assert jokers[where.sharing == 1].max() <= jokers[where.sharing > 1].min() == 2


def test_a_saved_encoder_keeps_its_features_when_more_are_added(monkeypatch):
    table, encoder, parts = Table("eenendertigen", 2), MoveFeatures(), knowledge_of("eenendertigen")
    with monkeypatch.context() as earlier:
        fewer = dataclasses.replace(
            parts.features, move=parts.features.move[["gain", "passes"]], more=None
        )
        earlier.setitem(KNOWLEDGE, table.game, dataclasses.replace(parts, features=fewer))
        space = encoder.space(table)
    game = new_game(table.game, 0)
    game.play("keep")
    encoded = pickle.loads(pickle.dumps(encoder)).encode(table, *seen(game))
    assert encoded[0] in space
    assert encoder.split(table, encoded)[1][0, :, 1].nonzero()[0].tolist() == [game.action("pass")]
