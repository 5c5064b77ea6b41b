import copy
import gc
import itertools
import pickle
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver
from open_spiel.python.observation import make_observation
from open_spiel.python.pytorch.nfsp import NFSP

from kaartspel.agents import CardPlanes
from kaartspel.envs import KaartspelError, new_game, openspiel
from kaartspel.envs.cards import words

TABLES = [
    ("eenendertigen", {"players": 3, "vuile_was": "always", "swap_all": True}),
    ("eenendertigen", {"players": 8, "scoring": "highest"}),
    ("duizenden", {"players": 3, "reshuffles": 0}),
    ("duizenden", {"players": 3, "packs": 1, "reshuffles": 2}),
]
each_table = pytest.mark.parametrize(("name", "rules"), TABLES)


def states(game, seed):
    """Of random play, where somebody is to move, and the last."""
    state, generator = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        if state.is_chance_node():
            cards, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(generator.choice(cards, p=chances))
        else:
            yield state.clone()
            state.apply_action(generator.choice(state.legal_actions()))
    yield state


def after(name, text, **rules):
    """The state after these cards and moves."""
    state = pyspiel.load_game(f"kaartspel_{name}", rules).new_initial_state()
    for word in text:
        state.apply_action(
            state.string_to_action(f"deal {word}" if state.is_chance_node() else word)
        )
    return state


def hands(state):
    return state.round.spec.hands(state.round.read(state.round.state))


@pytest.mark.slow
@each_table
def test_its_own_test_passes(name, rules):
    pyspiel.random_sim_test(pyspiel.load_game(f"kaartspel_{name}", rules), 2, True, False)


@pytest.mark.parametrize(("name", "rules"), TABLES[:3])
def test_it_is_our_own_round_with_those_cards(name, rules):
    for seed in range(4 if name == "eenendertigen" else 1):
        *decisions, last = states(pyspiel.load_game(f"kaartspel_{name}", rules), seed)
        cards = [it.action for it in last.full_history() if it.player == pyspiel.PlayerId.CHANCE]
        game = new_game(name, 0, [last.round.spec.pack.listed(cards)], **rules)
        for state, then in itertools.pairwise([*decisions, last]):
            assert state.current_player() == game.to_move
            assert state.legal_actions() == np.flatnonzero(game.action_mask()).tolist()
            assert state.observation_tensor() == game.observation(game.to_move).tolist()
            result = game.play(game.move(then.history()[len(state.history())]))
        if name == "duizenden":
            points = np.array(result["points"])
            assert last.returns() == pytest.approx((points - points.mean()) * 3 / 2 / 200)
        else:
            losers = result["losers"] if "scoring" not in rules else set(range(8)) - {*game.winners}
            assert set(np.flatnonzero(np.array(last.returns()) < 0)) == set(losers)


def test_chance_deals_what_is_left_of_the_deck():
    chances = dict(after("duizenden", ["AC", "*"]).chance_outcomes())
    assert [chances[card] for card in (0, 1, 52)] == pytest.approx([1 / 106, 2 / 106, 3 / 106])
    dirty = after("eenendertigen", [*words("AS KS TD AH KH JD 7C 8D 9H"), "keep"])
    assert len(dirty.chance_outcomes()) == 23
    with pytest.raises(KaartspelError, match="cannot be dealt"):
        dirty.apply_action(0)


def test_a_reshuffled_deck_holds_the_old_pile():
    game = pyspiel.load_game("kaartspel_duizenden", TABLES[3][1])
    pairs = itertools.pairwise((it, it.round.read(it.round.state)) for it in states(game, 0))
    (_, s), (state, _) = next(pair for pair in pairs if pair[1][1]["reshuffled"])
    pile = s["pile"][: s["pile_size"]].tolist()
    state.apply_action(0)
    assert dict(state.chance_outcomes()) == {it: n / len(pile) for it, n in Counter(pile).items()}


def test_the_information_state_recalls_what_the_observation_forgets():
    deal = [*words("AS KS TD AH KH JD 7C 8C JH"), "keep"]
    there_and_back = [["swap TD 7C", "swap JD 8C"], ["swap 7C TD", "swap 8C JD"]]
    others = [["swap TD 8C", "swap JD 7C"], ["swap 8C TD", "swap 7C JD"]]
    end = ["swap TD JH", "swap JD 7C"]
    a, b = (
        after("eenendertigen", [*deal, *itertools.chain(*first, *second), *end])
        for first, second in [(there_and_back, others), (others, there_and_back)]
    )
    assert a.observation_tensor(0) == b.observation_tensor(0)
    assert a.information_state_string(0) != b.information_state_string(0)


def test_the_information_state_has_ones_own_cards_and_no_others():
    deal = words("AC 2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC AD 2D 3D 4D 5D 6D 7D 8D 9D TD JD QD KD 2H")
    a, b = (after("duizenden", [*deal, "draw", card, "discard AC"]) for card in ("7S", "8S"))
    assert a.information_state_string(0) != b.information_state_string(0)
    assert a.information_state_string(1) == b.information_state_string(1)
    assert a.observation_string(1) == b.observation_string(1)


@each_table
def test_a_resample_looks_the_same_and_owes_nothing_to_the_hidden_cards(name, rules):
    game, generator = pyspiel.load_game(f"kaartspel_{name}", rules), np.random.default_rng(0)
    history, changed = list(states(game, 0)), 0
    for state in [*history[: -1 : max(1, len(history) // 8)], history[-2]]:
        seat = generator.integers(game.num_players())
        twin = state.resample_from_infostate(seat, generator.random)
        assert twin.information_state_string(seat) == state.information_state_string(seat)
        assert twin.observation_tensor(seat) == state.observation_tensor(seat)
        assert (
            history[-1]
            .information_state_string(seat)
            .startswith(twin.information_state_string(seat))
        )
        ours, theirs = (it.resample_from_infostate(seat, lambda: 0.5) for it in (state, twin))
        assert hands(ours) == hands(theirs)
        changed += hands(twin) != hands(state)
    assert changed > 1


def test_resampled_hands_are_uniform_among_those_that_fit():
    state = after("eenendertigen", [*words("7C 8D TH AH KH JD 7S 8C JH"), "keep", "swap 7C 7S"])
    state.apply_action(state.string_to_action("swap JD 8C"))
    generator = np.random.default_rng(0)
    drawn = [hands(state.resample_from_infostate(0, generator.random))[1] for _ in range(500)]
    counts = Counter(itertools.chain(*drawn))
    assert counts.pop("8C") == 500
    assert len(counts) == 25  # All but our three, the pot's three, and the one that they took.
    assert 20 < min(counts.values()) <= max(counts.values()) < 62


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


def serialised(state):
    text = pyspiel.serialize_game_and_state(state.get_game(), state)
    return pyspiel.deserialize_game_and_state(text)[1]


@pytest.mark.slow
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, pickled, serialised])
@pytest.mark.parametrize("encoder", [None, CardPlanes()])
def test_a_copied_state_keeps_its_rules_and_its_encoder(copied, encoder):
    game = openspiel.load_game("eenendertigen", encoder, players=3, swap_all=True)
    state = list(states(game, 0))[2]
    twin = copied(state)
    gc.collect()
    for it in state, twin:
        it.apply_action(it.legal_actions()[0])
    assert twin.observation_tensor(0) == state.observation_tensor(0)
    assert (twin.history(), str(twin.get_game())) == (state.history(), str(game))


def test_in_another_process_an_encoder_comes_along_or_is_asked_for(monkeypatch):
    state = next(states(openspiel.load_game("eenendertigen", CardPlanes()), 0))
    monkeypatch.setattr(openspiel, "_ENCODERS", {})
    with pytest.raises(KaartspelError, match="has the encoder CardPlanes"):
        serialised(state)
    openspiel.load_game("eenendertigen", CardPlanes())
    assert serialised(state).observation_tensor(0) == state.observation_tensor(0)
    monkeypatch.setattr(openspiel, "_ENCODERS", {})
    assert pickled(state).observation_tensor(0) == state.observation_tensor(0)


@pytest.mark.parametrize("copied", [copy.deepcopy, pickled])
def test_copied_solvers_and_environments_go_on_alike(copied):
    solver = OutcomeSamplingSolver(pyspiel.load_game("kaartspel_eenendertigen", {"max_laps": 1}))
    solver.iteration()
    solvers = solver, copied(solver)
    for it in solvers:
        np.random.seed(0)  # The solver draws from numpy's global generator.
        it.iteration()
    assert solvers[0]._infostates.keys() == solvers[1]._infostates.keys()
    env = rl_environment.Environment(openspiel.load_game("eenendertigen", CardPlanes()), seed=0)
    env.reset()
    twin = copied(env)
    assert twin.step([0]).observations == env.step([0]).observations


def test_sampling_mccfr_stays_finite_on_duizenden_with_the_manuals_settings():
    game = pyspiel.load_game("kaartspel_duizenden", {"packs": 1, "reshuffles": 0})
    solver = OutcomeSamplingSolver(game)
    np.random.seed(0)
    solver.iteration()
    assert all(np.isfinite(sums).all() for sums in solver._infostates.values())


@pytest.mark.slow
def test_a_playthrough_is_written(name):
    rules = "(packs=1,reshuffles=0,players=3)" if name == "duizenden" else ""
    text = generate_playthrough.playthrough(f"kaartspel_{name}{rules}", None, seed=0)
    assert "PublicObservationString" in text
    assert "IsTerminal() = True" in text


def test_the_public_observation_has_no_hidden_card_and_the_private_one_has_the_rest():
    state = after("eenendertigen", [*words("7C 8D TH AH KH JD 7S 8C JH"), "keep", "swap 7C 7S"])
    public, private = (
        make_observation(state.get_game(), pyspiel.IIGObservationType(is_public, False, whose))
        for is_public, whose in [
            (True, pyspiel.PrivateInfoType.NONE),
            (False, pyspiel.PrivateInfoType.SINGLE_PLAYER),
        ]
    )

    def cards(observer, seat):
        return set(observer.string_from(state, seat).split()) & set(state.round.spec.pack.names)

    assert cards(public, 0) == cards(public, 1) == {"7C", "8C", "JH", "7S"}
    assert [cards(private, seat) for seat in (0, 1)] == [{"8D", "TH"}, {"AH", "KH", "JD"}]


def test_a_type_of_observation_that_we_lack_gives_none():
    game = pyspiel.load_game("kaartspel_eenendertigen")
    everything = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.ALL_PLAYERS)
    assert make_observation(game, everything) is None
    with pytest.raises(KaartspelError, match="no parameters"):
        make_observation(game, params={"colour": "red"})


def test_what_we_answer_in_python_is_what_open_spiel_would(name):
    game = pyspiel.load_game(f"kaartspel_{name}", {"players": 3})
    state, generator = game.new_initial_state(), np.random.default_rng(0)
    for _ in range(60):
        assert state.is_chance_node() == pyspiel.State.is_chance_node(state)
        assert state.legal_actions() == pyspiel.State.legal_actions(state)
        for seat in range(3):
            assert repr(state.observation_tensor(seat)) == repr(
                pyspiel.State.observation_tensor(state, seat)
            )
        if state.is_terminal():
            break
        state.apply_action(generator.choice(state.legal_actions()))
    with pytest.raises(pyspiel.SpielError):
        state.observation_tensor(3)


@pytest.mark.slow
def test_is_mcts_and_nfsp_run(name):
    rules = {"packs": 1, "players": 3, "reshuffles": 0} if name == "duizenden" else {}
    game, random = pyspiel.load_game(f"kaartspel_{name}", rules), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, random), 2, 10, random_state=random)
    for state in itertools.islice(states(game, 0), 6):
        assert state.is_terminal() or bot.step(state) in state.legal_actions()
    env = rl_environment.Environment(openspiel.load_game(name, CardPlanes(), **rules))
    sizes = env.observation_spec()["info_state"][0], game.num_distinct_actions(), [8], 100, 0.5
    small = {"min_buffer_size_to_learn": 4, "batch_size": 4, "learn_every": 4}
    learners = [
        NFSP(it, *sizes, replay_buffer_capacity=100, **small) for it in range(env.num_players)
    ]
    while None in learners[0].loss:
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.current_player()].step(step).action])
        for learner in learners:
            learner.step(step)
    assert np.isfinite(learners[0].loss).all()
