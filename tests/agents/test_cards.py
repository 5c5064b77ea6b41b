"""The inputs that hold only the cards. Expected values are read off the stacked deals."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import DATA
from sb3_contrib import MaskablePPO

from kaartspel.agents import MoveCards, MoveFeatures, SB3Agent, load_agent
from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.features.inputs import Inputs, places_of
from kaartspel.agents.games import KNOWLEDGE, knowledge_of
from kaartspel.agents.move_network import MoveNetwork
from kaartspel.agents.networks.actor import Actor, save_actor
from kaartspel.agents.sb3 import MovePolicy
from kaartspel.arena import tournament
from kaartspel.envs import GAMES, Batch, KaartspelError, Table, new_game
from kaartspel.envs.layout import Layout, Part
from kaartspel.envs.sb3 import vec_env


def inputs_of(game):
    """Those that are not zero: the position's, and each legal move's by its text."""
    encoder, table = MoveCards(), Table(game.name, game.players)
    seen = game.observation(game.to_move)[None], game.action_mask()[None]
    positions, moves, actions, _ = encoder.ragged(table, *seen)
    position_names, move_names = encoder.names(table)

    def named(names, row):
        return {name: round(it, 5) for name, it in zip(names, row.tolist(), strict=True) if it}

    by_move = {
        game.move(it): named(move_names, row) for it, row in zip(actions, moves, strict=True)
    }
    return named(position_names, positions[0]), by_move


def duizenden_after_a_draw(top="8H", drawn="QS"):
    mine, theirs = "5H 6H 7H 9H 7C 7D KS AS 2S * 2C 4C JD", "3C 3D 3S 4D 4S 5C 5D 5S 6C 6D 6S 8C 8D"
    game = new_game("duizenden", 0, [f"{mine} {theirs} {top} {drawn}"])
    game.play("draw")
    return inputs_of(game)


def test_a_discard_sees_its_suit_and_its_rank_in_every_plane():
    assert duizenden_after_a_draw()[1]["discard 7H"] == {
        "kind: discard": 1,
        "card 0: rank 7": 1,
        "card 0: 7H": 1,
        "card 0: hand: copies": 1,
        "card 0: hand: two below in suit": 1,
        "card 0: hand: one below in suit": 1,
        "card 0: hand: two above in suit": 1,
        "card 0: hand: one of rank": 1,
        "card 0: hand: two of rank": 1,
        "card 0: pile: one above in suit": 1,
        "card 0: passed_on 0: one above in suit": 1,  # By drawing, it left the 8H lying.
    }


def test_neighbours_go_round_the_ace_and_a_meld_does_not_see_itself():
    _, moves = duizenden_after_a_draw()
    around = [it for it in moves["discard AS"] if it.endswith("in suit")]
    assert around == [
        f"card 0: hand: {it} in suit" for it in ("two below", "one below", "one above")
    ]
    meld = moves["meld 5H 6H 7H"]
    assert [it for it in meld if "hand" in it and "suit" in it] == [
        "card 0: hand: two above in suit"
    ]
    assert (meld["card 0: 6H"], meld["card 0: rank 6"]) == (1, 0.33333)
    assert moves["discard *"] == {"kind: discard joker": 1, "card 0: joker": 1}


def test_a_position_has_the_hand_and_how_the_pile_touches_it():
    """The 8H lies next to the hand's 7H and 9H, and the TC next to nothing."""
    (near, _), (far, _) = duizenden_after_a_draw(), duizenden_after_a_draw("TC", "KD")
    gain = {name: near.get(name, 0) - far.get(name, 0) for name in near | far}
    assert (gain["hand: Q of suit 3"], gain["hand: K of suit 1"], gain["hand: cards"]) == (1, -1, 0)
    assert gain["pile: next to hand"] == 0.5  # A count is given as half its root.


def eenendertigen_at_the_first_swap(deck):
    game = new_game("eenendertigen", 0, [deck])
    game.play("keep")
    return inputs_of(game)


def test_a_swap_sees_both_suits_without_its_own_cards():
    _, moves = eenendertigen_at_the_first_swap("KH TH 7C 8S 9S JS AH 7D QC")
    in_suit = {it.removesuffix(" in suit") for it in moves["swap 7C AH"] if "in suit" in it}
    assert in_suit == {"card 0: pot: Q", "card 1: hand: T", "card 1: hand: K"}
    assert moves["swap 7C AH"]["card 0: pot: one of rank"] == 1
    assert "same suit" in moves["swap TH AH"] and "same rank" in moves["swap 7C 7D"]


def test_eenendertigen_looks_the_same_in_any_suits_and_holds_no_worth():
    position, moves = eenendertigen_at_the_first_swap("KH TH 7C 8S 9S JS AH 7D QC")
    twin, twins = eenendertigen_at_the_first_swap("KC TC 7S 8D 9D JD AC 7H QS")
    assert position == twin and moves["swap 7C AH"] == twins["swap 7S AC"]
    assert not any("worth" in it for it in MoveCards().names(Table("eenendertigen", 2))[0])


def test_a_limit_is_read_as_how_far_off_it_is():
    def last_lap(limit):
        game = new_game("eenendertigen", 0, ["KH TH 7C 8S 9S JD AH 7D QC"], max_laps=limit)
        game.play("keep")
        for _ in range((limit - 1) // 2):  # After two laps, all the cards are back.
            for move in "swap 7C 7D", "swap JD QC", "swap 7D 7C", "swap QC JD":
                game.play(move)
        return inputs_of(game)[0]

    assert last_lap(7)["max_laps is 1"] == 1
    assert last_lap(7) == last_lap(19)


@pytest.mark.parametrize("encoder", [MoveFeatures(), MoveCards()], ids=lambda it: type(it).__name__)
def test_a_network_is_built_from_an_encoders_own_space(encoder):
    table, game = Table("eenendertigen", 2), new_game("eenendertigen", 0)
    observations, masks = game.observation(1)[None], game.action_mask()[None]
    logits = MoveNetwork(encoder.space(table))(encoder.encode(table, observations, masks), masks)
    assert np.array_equal(logits.detach().numpy() > -1e6, masks)


@pytest.mark.slow
def test_stock_ppo_learns_from_the_cards():
    game, random = "eenendertigen", load_agent("random", "eenendertigen")
    env = vec_env(game, 128, 0, opponent=random, episode="round", encoder=MoveCards())
    MaskablePPO(MovePolicy, env, 5e-3, 16, 512, 1, seed=0).learn(30_000).save("model")
    agent = SB3Agent(MaskablePPO.load("model"))
    assert tournament(game, [agent, "random"], matches=400).agents[0].low > 0.8


def as_a_later_release(monkeypatch, name):
    """It has two more parts at the front of the observation, and reads the cards in another way.

    Gives what turns today's observations into its own.
    """
    spec, (forced, sample, *legal) = GAMES[name], Batch(name, [0]).choices()
    plane = Part("novel_cards", (32,), 1, "", holds="counts")
    layout = Layout(Part("novelty", (), 50, ""), plane, *spec.layout.parts)

    def widened(observations):
        return np.pad(observations, ((0, 0), (33, 0)), constant_values=1)

    def involved(observations, *rest):
        spec.loops.involved(observations[:, 33:].copy(), *rest)

    loops = spec.loops._replace(involved=involved)
    later = replace(spec, layout=layout, loops=loops, round_scale=7, first_unsound=lambda *_: -1)
    monkeypatch.setitem(GAMES, name, later)
    monkeypatch.setitem(KNOWLEDGE, name, replace(knowledge_of(name), left_out_parts=(), limits={}))
    monkeypatch.setattr(Batch, "choices", lambda _: (forced, widened(sample), *legal))
    return widened


def some_positions(name):
    batch = Batch(name, np.arange(20), players=3)
    for _ in range(4):
        batch.step(load_agent("greedy", name).act(*batch.observe()))
    return batch


@pytest.mark.parametrize("file", [DATA / "format-3/cards/{}.safetensors", "new.safetensors"])
def test_a_stored_agent_keeps_its_inputs_when_the_game_grows(name, file, monkeypatch, tmp_path):
    blueprint = Blueprint(usual_features=False, cards=True, observation=True)
    save_actor(tmp_path / "new.safetensors", Actor(name, blueprint))
    file, (observations, *legal) = str(file).format(name), some_positions(name).observe_lists()
    before = load_agent(file, name).probabilities(observations, *legal)
    widened = as_a_later_release(monkeypatch, name)
    assert (load_agent(file, name).probabilities(widened(observations), *legal) == before).all()


def test_a_stored_encoder_keeps_its_inputs_when_the_game_grows(name, monkeypatch):
    table, (observations, masks) = Table(name, 3), some_positions(name).observe()
    before = (encoder := MoveCards()).encode(table, observations, masks)
    from_0_3_0 = (
        b"ccopy_reg\n_reconstructor\n(ckaartspel.agents.encoders\nMoveCards\nc__builtin__\n"
        b"object\nNtR(dVrows\nI48\nsVslow\nI00\nsV_names\n(dsb."
    )
    stored, widened = [pickle.dumps(encoder), from_0_3_0], as_a_later_release(monkeypatch, name)
    for again in map(pickle.loads, stored):
        assert (again.encode(table, widened(observations), masks) == before).all()


def test_a_feature_and_a_card_input_of_one_name_are_both_read():
    lists = some_positions("duizenden").observe_lists()

    def read(**network):
        inputs = Inputs("duizenden", Blueprint(move_features=["take"], **network))
        return inputs.of(*lists).positions[:, inputs.position.places]

    feature = read(position_features=["laps"])
    cards = read(usual_features=False, cards=True)
    assert (read(position_features=["laps"], cards=True) == np.hstack([feature, cards])).all()
    with pytest.raises(KaartspelError, match="two of the network's inputs are named 'laps'"):
        places_of(["laps"], ["players", "laps", "laps"])
